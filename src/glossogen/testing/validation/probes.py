"""Checks that probe questions and explanation prompts lead to roles and files that exist."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from jinja2 import TemplateSyntaxError

from glossogen.authoring.templates import render
from glossogen.evaluation.probe_files import BANK_FILE, read_bank
from glossogen.support.documents import read_document
from glossogen.support.errors import InputError, unknown_name
from glossogen.testing.validation.crashes import crash_finding
from glossogen.testing.validation.findings import Finding, place_of


def check_probes(folder: Path, roles: Collection[str]) -> Iterator[Finding]:
    """`roles` holds every role that has a seat in some preset."""
    prompts, bank = folder / "prompts", folder / BANK_FILE
    for kind in ("probe", "explain"):
        for path in sorted(prompts.glob(f"*_{kind}.jinja")):
            if (role := path.stem.removesuffix(f"_{kind}")) not in roles:
                yield Finding.worded(unknown_name("role", role, roles), place_of(path), "")
    for role in sorted(roles):
        if template := _template(prompts, role, "explain"):
            yield from _check_renders(template, {}, f"asking {role} to explain")
    if bank.is_file():
        yield from _check_bank(bank, prompts, roles)
    elif any(_template(prompts, role, "probe") for role in roles):
        yield Finding(
            place_of(bank), "it is missing, and there are probe templates.", "Write it, or delete them."
        )


def _check_bank(bank: Path, prompts: Path, roles: Collection[str]) -> Iterator[Finding]:
    mend = "Give a list of objects with id, agent_role_filter and inputs."
    shown = Path(place_of(bank))
    try:
        questions = read_bank(shown)
    except InputError as error:
        yield from (Finding.worded(problem, str(shown), mend) for problem in error.problems)
        return
    for index, question in enumerate(questions):
        if (role := question.agent_role_filter) not in roles:
            place = read_document(shown).place((index, "agent_role_filter"))
            yield Finding.worded(unknown_name("role", role, roles), place, "")
        elif template := _template(prompts, role, "probe"):
            yield from _check_renders(template, question.inputs, f"question {question.id}")
        else:
            problem = f"it asks {role}, and there is neither {role}_probe.jinja nor probe.jinja."
            yield Finding(place_of(bank), problem, "Write one of them in prompts/.")


def _template(prompts: Path, role: str, kind: str) -> Path | None:
    return next(filter(Path.is_file, (prompts / f"{role}_{kind}.jinja", prompts / f"{kind}.jinja")), None)


def _check_renders(template: Path, inputs: Mapping[str, object], when: str) -> Iterator[Finding]:
    try:
        render(template.parent, [template.name], inputs)
    except TemplateSyntaxError:
        pass  # The linter has reported it.
    except Exception as error:
        yield crash_finding(error, when)
