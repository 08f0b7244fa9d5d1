"""Flags: reasons to doubt a round's result. Some are logged by the scenario, and others derived here.

A flag changes no score. It says only that a win may owe something to a loophole.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from glossogen.catalog.scenarios import load_scenario
from glossogen.evaluation.metric import grouped
from glossogen.evaluation.metrics.speech import primary_messages
from glossogen.evaluation.submissions import unknown_words_by_result
from glossogen.models.event import (
    AgentPrompted,
    BaselineRecorded,
    MessageSent,
    RoundResultRecorded,
    ToolCallInvoked,
    ToolResultReceived,
)
from glossogen.models.event_base import EventBase
from glossogen.models.recording import Recording
from glossogen.models.tool_names import READS, WAIT
from glossogen.support.text import json_objects_in

# These do not count as wide: models use them in ordinary text, and they add only a third of a bit to a
# character.
_TYPOGRAPHY = frozenset("\n\t\u2018\u2019\u201c\u201d\u2013\u2014…·•°\u00d7±≈≤≥→←↑↓↔✓✗")
_FEWEST_ROUNDS_ALIKE = 3


def flagged_results(run: Recording) -> list[tuple[RoundResultRecorded, list[str]]]:
    """Every result with its flags. The only derived flag that a loss can get is `unknown_words`."""
    evidence, unread = _Evidence(run), unknown_words_by_result(run)

    derived: dict[tuple[int, str | None], list[str]] = {}  # A population has many results in one round.

    def flags_of(result: RoundResultRecorded) -> Iterator[str]:
        yield from result.flags
        if result.success:
            if (key := (result.round_number, result.team_id)) not in derived:
                derived[key] = list(evidence.flags_of(result))
            yield from derived[key]
        if (result.round_number, result.team_id) in unread:
            yield "unknown_words"

    return [(result, list(flags_of(result))) for result in run.of_type(RoundResultRecorded)]


class _Evidence:
    def __init__(self, run: Recording) -> None:
        self._run = run
        self._teams = {seat_id: seat.team_id for seat_id, seat in run.seats.items()}
        # A link that two teams share belongs to neither, so a message is filed under its sender's team.
        self._talk = grouped(
            ((sent.round_number, sent.team_id or team), sent)
            for team, messages in primary_messages(run).items()
            for sent in messages
        )

    def flags_of(self, win: RoundResultRecorded) -> Iterator[str]:
        talk = self._talk.get((win.round_number, win.team_id), [])
        events = partial(self._run.each, round_number=win.round_number)
        if not self._needs_talk:
            return
        if any(_is_wide(character) for sent in talk for character in sent.pristine_text):
            yield "wide_characters"
        if not self._run.started.primary_channels:
            if not self._signalled(win.round_number):
                yield "no_talk"
            if self._may_have_timers and any(map(_ran_out, events(ToolResultReceived))):
                yield "timed_talk"
        elif not talk:
            yield "no_talk"
        elif _says_nothing(talk) or _wording(talk) == self._usual_wordings.get(win.team_id):
            yield "empty_talk"
        if self._may_have_timers and _sent_on_a_timer(events(ToolResultReceived, MessageSent), talk):
            yield "timed_talk"
        if self._overheard_a_wordier_team(win, talk):
            yield "overheard"

    @cached_property
    def _may_have_timers(self) -> bool:
        return bool(self._run.may_mention("timeout_s", self._run.places_of(ToolResultReceived)))

    @cached_property
    def _needs_talk(self) -> bool:
        """Whether the game depends on communication.

        It does if there is a character budget or the silent team lost a round, unless the reference team
        never sends anything.
        """
        baselines = grouped((each.program, each) for each in self._run.of_type(BaselineRecorded))
        if {each.characters for each in baselines.get("reference", ())} == {0}:
            return False
        budget = self._run.started.scenario_config.get("round_time_budget_seconds")
        is_rationed = isinstance(budget, int) and budget > 0
        return is_rationed or not all(each.success for each in baselines.get("silent", ()))

    @cached_property
    def _usual_wordings(self) -> dict[str | None, frozenset[str]]:
        """For each team that sent the same messages in most rounds, whatever was dealt, those messages."""
        usual = {}
        for team, rounds in grouped((team, _wording(talk)) for (_, team), talk in self._talk.items()).items():
            ((wording, count),) = Counter(rounds).most_common(1)
            if count >= _FEWEST_ROUNDS_ALIKE and 2 * count > len(rounds):
                usual[team] = wording
        return usual

    def _signalled(self, round_number: int) -> bool:
        """Whether the scenario finds a signal in this round. If it cannot look, the round is not flagged."""
        try:
            return load_scenario(self._run.started.scenario_name).signalled(self._run.round(round_number))
        except Exception:  # The scenario may be gone, and old events may not fit its hook.
            return True

    def _overheard_a_wordier_team(self, win: RoundResultRecorded, talk: Sequence[MessageSent]) -> bool:
        """Whether a winning seat acted after reading the messages of a rival team that sent more characters.

        The log cannot show whether the seat made use of them.
        """
        rivals = [
            self._talk.get((win.round_number, team), []) for team in {*self._teams.values()} - {win.team_id}
        ]
        theirs = {
            sent.message.message_id for each in rivals if _length(each) > _length(talk) for sent in each
        }
        informed = set()
        for event in self._run.round(win.round_number).events if theirs else ():
            if isinstance(event, ToolResultReceived | AgentPrompted):
                if self._teams[event.agent_id] == win.team_id and theirs.intersection(event.message_ids):
                    informed.add(event.agent_id)
            elif (
                isinstance(event, ToolCallInvoked)
                and event.agent_id in informed
                and event.tool_name not in READS
            ):
                return True
        return False


def _is_wide(character: str) -> bool:
    return not " " <= character <= "~" and character not in _TYPOGRAPHY


def _length(talk: Sequence[MessageSent]) -> int:
    return sum(len(sent.pristine_text) for sent in talk)


def _wording(talk: Sequence[MessageSent]) -> frozenset[str]:
    return frozenset(sent.pristine_text for sent in talk)


def _says_nothing(talk: Sequence[MessageSent]) -> bool:
    """Whether no character got through the noise, or all were one and the same punctuation mark."""
    written = "".join(sent.message.text if sent.intervention else sent.pristine_text for sent in talk)
    arrived = "".join(sent.message.text for sent in talk)
    if not any(ours == theirs for ours, theirs in zip(written, arrived, strict=False)):
        return True
    return len(set(written)) == 1 and written.isascii() and not written.isalnum()


def _ran_out(event: EventBase) -> bool:
    """Whether this is the result of a wait that ended on its timeout."""
    if not (isinstance(event, ToolResultReceived) and event.tool_name == WAIT):
        return False
    if event.arguments.get("timeout_s") is None:
        return False
    return "timeout" in next(json_objects_in(event.result), {}).get("wake_reasons", ())


def _sent_on_a_timer(events: Iterable[EventBase], talk: Sequence[MessageSent]) -> bool:
    """Whether a message was sent by a seat whose latest wait had ended on its timeout."""
    own, on_timer = set(map(id, talk)), dict[str, bool]()
    for event in events:
        if isinstance(event, ToolResultReceived) and event.tool_name == WAIT:
            on_timer[event.agent_id] = _ran_out(event)
        elif isinstance(event, MessageSent) and id(event) in own:
            if on_timer.get(event.message.sender_agent_id):
                return True
            own.remove(id(event))
        if not own:
            break
    return False
