"""The payload of an `inject_case` event. Unlike a logged case, it may hold no unknown key."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, PositiveInt, StringConstraints, ValidationError

from glossogen.authoring import KnobGroup
from glossogen.scenarios.veyru.cases import FACES, HOLDS, INTENSITIES, MOTIFS, cure_table, fill
from glossogen.scenarios.veyru.events import CaseStarted

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class _Reading(KnobGroup):
    offset: int = Field(ge=1, lt=len(MOTIFS))
    hold_duration: int
    starting_face: str
    intensity_level: str


class _Stage(KnobGroup):
    motif_name: Text
    observable_symptoms: Text
    treatment_motif_name: Text
    judge_expected_actions: Text


class _AddedMotif(KnobGroup):
    motif_name: Text
    symptom_phrases: list[Text] = Field(min_length=1)
    judge_procedure_template: Text


class _Payload(KnobGroup):
    case_number: PositiveInt
    failure_name: Text
    time_budget_seconds: PositiveInt
    stellar_reading: _Reading
    stages: list[_Stage] = Field(min_length=1)
    engineer_addendum: list[_AddedMotif] | None = None


def injected_case(values: dict[str, Any]) -> CaseStarted:
    return CaseStarted(**_Payload.model_validate(values).model_dump(exclude_none=True))


def payload_warnings(values: dict[str, Any]) -> Iterator[str]:
    """Warn where the engineer's table differs from what is judged. An addendum may only have reworded it."""
    case = injected_case(values)
    table = cure_table(case)
    for name, judged in {stage.motif_name: stage.judge_expected_actions for stage in case.stages}.items():
        if table[name] != judged:
            yield f"the table cures {name} with {table[name]!r}, but the judge expects {judged!r}"


def payload_problems(values: dict[str, Any]) -> Iterator[str]:
    try:
        payload = _Payload.model_validate(values)
    except ValidationError as error:
        yield from (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return
    for name, allowed in (
        ("hold_duration", HOLDS),
        ("starting_face", FACES),
        ("intensity_level", INTENSITIES),
    ):
        if getattr(payload.stellar_reading, name) not in allowed:
            yield f"stellar_reading.{name} must be one of {', '.join(map(str, allowed))}"
    names = [motif.name for motif in MOTIFS]
    for added in payload.engineer_addendum or []:
        if added.motif_name in names:
            yield f"engineer_addendum: there is already a motif called {added.motif_name}"
        if "{" in fill(added.judge_procedure_template, "", "", ""):
            yield f"engineer_addendum: the template of {added.motif_name} has an unknown slot"
        names.append(added.motif_name)
    rows: dict[str, str] = {}
    for stage in payload.stages:
        if rows.setdefault(stage.motif_name, stage.judge_expected_actions) != stage.judge_expected_actions:
            yield f"stages: {stage.motif_name} has two procedures, but the table has one row for it"
