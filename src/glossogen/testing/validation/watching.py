"""Renders each seat's prompts alongside a game, so that the game can go on when one of them fails."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import TemplatesNotFound, TemplateSyntaxError, nodes

from glossogen.authoring.layout import Seat
from glossogen.authoring.scenario import AnyScenario
from glossogen.authoring.templates import environment, render
from glossogen.engine.prompting import open_channels, render_for
from glossogen.testing.validation.crashes import crash_finding
from glossogen.testing.validation.findings import Finding, place_of

_HOOK_OF = {"system": "standing", "briefing": "view"}


class PromptWatch:
    """Collects the prompts that fail to render, and the variables that no prompt shows.

    A variable counts as shown to a role if leaving it out ever changes that role's prompt.

    Play the game with the class `watched`. The engine then renders blank templates, which are written to the
    empty folder `blanks`, while this class renders the real ones.
    """

    def __init__(self, scenario_class: type[AnyScenario], blanks: Path) -> None:
        self.preset = ""
        self._folder = scenario_class.prompts_folder()
        self._rendering = False
        self._failures: list[Finding] = []
        self._given: dict[tuple[str, str], str] = {}
        self._shown: set[tuple[str, str]] = set()
        for kind in ("system", "briefing", "postmortem"):
            (blanks / f"{kind}.jinja").touch()
        watch, base = self, scenario_class

        class Watched(base):  # type: ignore[valid-type,misc]
            folder = base.folder

            def standing(self, seat: Seat) -> dict[str, object]:
                return watch._show(self, seat, "system", super().standing(seat))

            def view(self, seat: Seat) -> dict[str, object]:
                return watch._show(self, seat, "briefing", super().view(seat))

            def debrief(self, seat: Seat) -> dict[str, object]:
                return watch._show(self, seat, "postmortem", super().debrief(seat))

            def prompts_folder(self) -> Path:
                return watch._folder if watch._rendering else blanks

            def render(self, template: str, **variables: object) -> str:
                return render(watch._folder, [template], variables)

        self.watched: type[AnyScenario] = Watched

    def _show(
        self, scenario: AnyScenario, seat: Seat, kind: str, variables: dict[str, Any]
    ) -> dict[str, Any]:
        text = self._render(scenario, seat, kind, variables)
        keys = [key for key in variables if (seat.role, key) not in self._shown]
        if isinstance(text, Exception):
            moment = f"round {scenario.round_number}" if scenario.round_number else "the start"
            self._note_failure(text, f"{self.preset}, {moment}, {seat.id}")
            # Which keys the prompt shows is unknown until it renders, so none is reported.
            self._shown.update((seat.role, key) for key in keys)
        elif kind in _HOOK_OF:
            for key in keys:
                self._given.setdefault((seat.role, key), kind)
                rest = {name: value for name, value in variables.items() if name != key}
                if self._render(scenario, seat, kind, rest) != text:
                    self._shown.add((seat.role, key))
        return variables

    def _render(
        self, scenario: AnyScenario, seat: Seat, kind: str, variables: dict[str, Any]
    ) -> str | Exception:
        own_channels = [channel for channel in open_channels(scenario) if seat.id in channel.audience]
        self._rendering = True
        try:
            return render_for(scenario, seat, own_channels, kind, variables)
        except Exception as error:
            return error
        finally:
            self._rendering = False

    def _note_failure(self, error: Exception, when: str) -> None:
        if isinstance(error, TemplatesNotFound):
            problem = f"there is neither {' nor '.join(map(str, error.templates))}."
            self._failures.append(Finding(place_of(self._folder), problem, "Write one of them.", when=when))
        elif not isinstance(error, TemplateSyntaxError | UnicodeDecodeError):  # The linter reports those.
            self._failures.append(crash_finding(error, when))

    def findings(self) -> Iterator[Finding]:
        yield from self._failures
        unshown = {pair: kind for pair, kind in self._given.items() if pair not in self._shown}
        named = set(_variables_named_in(self._folder)) if unshown else set()
        for (role, key), kind in unshown.items():
            own = self._folder / f"{role}_{kind}.jinja"
            how = "no prompt that was rendered for that role" if key in named else "no template"
            yield Finding(
                place_of(own if own.is_file() else self._folder / f"{kind}.jinja"),
                f"{_HOOK_OF[kind]}() gives {role} the key {key!r}, and {how} shows it.",
                "Show it or leave it out: a program in that seat would know what a model is not told.",
                "warning" if key in named else "error",
            )


def _variables_named_in(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*.jinja"):
        try:
            template = environment(folder).parse(path.read_text(encoding="utf-8-sig", errors="replace"))
        except TemplateSyntaxError:
            continue
        yield from (name.name for name in template.find_all(nodes.Name))
