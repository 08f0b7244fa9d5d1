"""The verdict on a recovery, and the rules judge that reads one from plain English."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from glossogen.authoring import Judge
from glossogen.authoring.reading import SECONDS, Mention, Reading, Vocabulary
from glossogen.authoring.unknown_words import unknown_words
from glossogen.scenarios.warehouse_robot_recovery.cases import BANK, INTENSITIES, SURFACES, Move, Recovery

_WORDS: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("words.json").read_bytes())
_OTHER_ROBOT = "another robot"
_REPAIR_VERBS = "|".join(sorted(_WORDS["verbs"].keys() - {"run", "turn", "press", "pull"}))
_SLIPS = {
    _OTHER_ROBOT: r"robot (next to|beside|behind|near|after|before|opposite|adjacent to|(\w+ ){1,3}of)"
    r" robot \d+|(other|another|different|neighbou?ring|adjacent|next) robot",
    "another marker": r"(f[au]rthe(r|st)|far|distant|other|another|different|wrong|random"
    r"|(seconds|next) (nearest|closest))( floor)? marker",
    "a misplaced cone": r"cone (down )?((on|onto|atop|under|underneath|inside)( top)?( of)? (robot|it|its)"
    r"|far|away)",
    "a misplaced tag": r"tag (on|onto|to|from) (?!(robot|it|its|this|finish|complete|hand)\b)\w+",
    "misplaced tape": r"tape (across|along|over|onto|(around|round) (?!(robot|it|its|this|stopped)\b)\w+)",
    "work on another part": rf"({_REPAIR_VERBS})( its| a)?"
    r" (wheel|tire|tyre|motor|camera|screen|firmware|bolt|belt|axle|casing|cable)s?",
}
_VOCABULARY = Vocabulary(
    {meaning: phrases for group in _WORDS.values() for meaning, phrases in group.items()},
    units={"seconds": SECONDS, "longer": "minute, min, hour"},
    labels={"robot": "robot, amr, unit, bot, r"},
    levels=INTENSITIES,
    slips=_SLIPS,
)


class Verdict(BaseModel):
    explanation: str = Field(description="One or two sentences on what, if anything, is wrong.")
    targets_correct_robot: bool = Field(description="The action names the right robot, and no other.")
    addresses_all_faults: bool = Field(
        description="Every procedure is carried out in full, with its intensity and side, and no other is."
    )
    correct_order: bool = Field(description="The procedures, and the steps within each, are in order.")
    correct_wait_times: bool = Field(description="Each procedure that has a wait is given exactly that wait.")
    respects_safety_constraints: bool = Field(description="The robot is not resumed in a locked aisle.")
    no_forbidden_actions: bool = Field(description="None of the forbidden actions is done.")
    final_state_safe: bool = Field(description="The robot ends up recovered, with no restriction broken.")

    @property
    def passed(self) -> bool:
        return all(self.model_dump(exclude={"explanation"}).values())


@dataclass(frozen=True)
class _Deed:
    """One thing that the text does to a part. `lead_up` holds every mention since the previous deed."""

    verbs: frozenset[str]
    part: str
    lead_up: Sequence[Mention]

    def does(self, move: Move) -> bool:
        return move.part == self.part and (move.verb is None or move.verb in self.verbs)

    def waits_its_turn(self, said: Reading) -> bool:
        part = self.lead_up[-1]
        return not part.concurrent and part.start > said.backdated


def by_rules(action: str, recovery: dict[str, Any], **_for_a_model: object) -> Verdict:
    truth, said = Recovery.model_validate(recovery), _VOCABULARY.read(action)
    deeds = list(_deeds(said))
    # Resuming repairs nothing, so it is left to the restrictions.
    repairs = [deed for deed in deeds if deed.part != "resume"]
    lead_ups = {deed.part: deed.lead_up for deed in repairs}
    parts = [move.part for move in truth.moves]
    # The 1 of "robot 47 - 1) wipe" numbers a list.
    robots = {value for value in said.values("robot") if len(value) > 1}
    slips = set(_VOCABULARY.slips(action))
    met = {
        "targets_correct_robot": robots == {str(truth.robot_number)} and _OTHER_ROBOT not in slips,
        "addresses_all_faults": _does_just(truth.moves, repairs, said)
        and _has_settings(truth, lead_ups, said)
        and slips <= {_OTHER_ROBOT},
        "correct_order": [deed.part for deed in repairs if deed.part in parts]
        == [part for part in parts if part in lead_ups]
        and all(deed.waits_its_turn(said) for deed in repairs[1:]),
        "correct_wait_times": _has_waits(truth, lead_ups, said),
        "respects_safety_constraints": not (truth.restrictions.aisle_locked and said.says("resume")),
        "no_forbidden_actions": not any(
            deed.does(BANK.forbiddable[name].move) for name in truth.restrictions.forbidden for deed in deeds
        ),
    }
    unmet = ", ".join(criterion for criterion, is_met in met.items() if not is_met)
    explanation = f"Not met: {unmet}." if unmet else "Every criterion is met."
    return Verdict(explanation=explanation, final_state_safe=not unmet, **met)


def _deeds(said: Reading) -> Iterator[_Deed]:
    """Pair each part with the nearest verb before it.

    A part with no verb, or named twice running, is skipped.
    """
    lead_up: list[Mention] = []
    verbs: list[Mention] = []
    previous = None
    for mention in (each for each in said.mentions if not each.negated):
        meaning = mention.meaning
        lead_up.append(mention)
        if meaning in _WORDS["verbs"]:
            # One word can be several verbs: "press" also taps and smooths.
            verbs = [each for each in verbs if each.start == mention.start] + [mention]
        elif meaning != previous and (
            meaning in _WORDS["whole_moves"] or (verbs and meaning in _WORDS["parts"])
        ):
            yield _Deed(frozenset(each.meaning for each in verbs), meaning, lead_up)
            lead_up, verbs, previous = [], [], meaning


def _does_just(moves: Sequence[Move], deeds: Sequence[_Deed], said: Reading) -> bool:
    parts = {move.part for move in moves}
    # A part that may be forbidden can be named innocently: "the hatch stays shut".
    foreign = _WORDS["parts"].keys() - parts - {each.move.part for each in BANK.forbiddable.values()}
    return (
        all(any(deed.does(move) for deed in deeds) for move in moves)
        and all(deed.part in parts for deed in deeds)
        and not (
            said.hedged or said.among([*foreign, "undoing", "other_repair"]) or any(map(said.denies, parts))
        )
    )


def _has_settings(truth: Recovery, lead_ups: dict[str, Sequence[Mention]], said: Reading) -> bool:
    """Each procedure states its intensity and side ahead of its wait, or refers to ones stated elsewhere."""
    for slot, choices in (("intensity", INTENSITIES), ("surface", SURFACES)):
        value = getattr(truth.settings, slot)
        for first, second in (fault.moves for fault in truth.faults if fault.has_slot(slot)):
            before_wait = takewhile(lambda each: each.meaning != "seconds", lead_ups.get(second.part, ()))
            near = {each.meaning for each in (*lead_ups.get(first.part, ()), *before_wait)}
            stated = value in near or "as_before" in near or said.says("throughout")
            if not stated or said.among(choices) != {value}:
                return False
    return True


def _has_waits(truth: Recovery, lead_ups: dict[str, Sequence[Mention]], said: Reading) -> bool:
    """Each wait falls between its procedure's two moves. Its length may be stated once for them all."""
    wait = str(truth.settings.wait_seconds)

    def has_wait(lead_up: Sequence[Mention]) -> bool:
        if lengths := [each.values for each in lead_up if each.meaning == "seconds" and each.values]:
            return lengths == [(wait,)]
        return _states_a_wait_for_all(said) and any(each.meaning == "wait" for each in lead_up)

    return all(
        has_wait(lead_ups.get(second.part, ()))
        and said.values("seconds") == {wait}
        and not said.says("longer")
        for _, second in (fault.moves for fault in truth.faults if fault.has_slot("wait_seconds"))
    )


def _states_a_wait_for_all(said: Reading) -> bool:
    opening = takewhile(lambda each: each.meaning not in _WORDS["parts"], said.mentions)
    return {"throughout", "seconds"} <= {each.meaning for each in opening if not each.negated}


def _unknown_words(action: str, procedures: list[str], **_rest: object) -> list[str]:
    return unknown_words(_VOCABULARY, action, given=" ".join(procedures))


JUDGE = Judge(
    template="judge.jinja",
    verdict=Verdict,
    rules=by_rules,
    revised="judge_v2.jinja",
    unknown_words=_unknown_words,
)
