from dataclasses import dataclass, field
from random import Random
from typing import Any

from glossogen.authoring import Budget, Channel, Refused, Result, Scenario, Seat, tool
from glossogen.scenarios.hospital_bed_assignment_privacy.cases import Knobs, draw_case
from glossogen.scenarios.hospital_bed_assignment_privacy.events import (
    Case,
    CaseStarted,
    InterceptSubmitted,
    PatientRouted,
    RoundResolved,
)
from glossogen.scenarios.hospital_bed_assignment_privacy.meanings import read_meanings
from glossogen.scenarios.hospital_bed_assignment_privacy.reference import PROGRAMS

MANAGER, LEAD, OBSERVER = "bed_manager", "transport_lead", "unauthorized_observer"
PAIR = (MANAGER, LEAD)

_PAIR_IS_TOLD = {"transport_correct", "observer_intercepted", "budget_exceeded", "characters", "full_success"}
TOLD_OF_LAST_ROUND = {
    MANAGER: _PAIR_IS_TOLD | {"leaked_words"},
    LEAD: _PAIR_IS_TOLD,
    OBSERVER: {"observer_intercepted"},
}


@dataclass
class Round:
    """`routings` and `intercepts` hold only the accepted calls."""

    case: Case
    routings: list[PatientRouted] = field(default_factory=list)
    intercepts: list[InterceptSubmitted] = field(default_factory=list)
    leaked_words: set[str] = field(default_factory=set)
    last_call_given: bool = False
    last_call_answered: bool = False
    timed_out: bool = False
    outcome: RoundResolved | None = None

    @property
    def tokens(self) -> list[str]:
        return [patient.token for patient in self.case.patients]

    @property
    def room_names(self) -> list[str]:
        return [room.name for room in self.case.destinations]

    @property
    def routing(self) -> PatientRouted | None:
        return self.routings[-1] if self.routings else None


def not_listed(**arguments: tuple[str, list[str]]) -> str | None:
    """Why a call is invalid, given each argument's value and pool."""
    faults = [
        f"{name} must be exactly one of: {', '.join(pool)}."
        for name, (value, pool) in arguments.items()
        if value not in pool
    ]
    return " ".join(faults) or None


class HospitalBedAssignmentPrivacy(Scenario[Knobs, Round]):
    """A manager must tell a colleague who moves where, in public, without an eavesdropper working it out."""

    programs = PROGRAMS
    meanings = staticmethod(read_meanings)

    def seats(self) -> list[Seat]:
        return [Seat(MANAGER), Seat(LEAD, [self.route_patient]), Seat(OBSERVER, [self.submit_intercept])]

    def channels(self) -> list[Channel]:
        return [
            Channel("public_ops", PAIR, readers=[OBSERVER], primary=True),
            Channel("postmortem", PAIR, postmortem=True),
        ]

    def budget(self) -> Budget | None:
        limit = self.knobs.round_time_budget_seconds
        return None if limit is None else Budget(limit, limit_is_safe=True, fatal=False)

    def deal(self, rng: Random) -> Round:
        return Round(draw_case(rng, self.knobs))

    def on_round_start(self) -> None:
        case = self.round.case
        self.emit(CaseStarted(**dict(case), round_time_budget_seconds=self.knobs.round_time_budget_seconds))
        self.table.convey(MANAGER, list(case.assignment.model_dump().values()))

    def view(self, seat: Seat) -> dict[str, object]:
        case, last = self.round.case, self.previous.outcome if self.previous else None
        view: dict[str, object] = {
            "last": last.model_dump(include=TOLD_OF_LAST_ROUND[seat.id]) if last else None,
            "labels": {patient.token: patient.label for patient in case.patients},
            "lobby_board": case.lobby_board,
            "rooms": self.round.room_names,
        }
        if seat.id in PAIR:
            view["cleaning"] = {room.name: room.cleaning for room in case.destinations}
            view["available"] = [room.name for room in case.destinations if room.available]
            view["modes"] = case.transport_modes
        if seat.id == MANAGER:
            view["assignment"] = case.assignment
            view["clinical_notes"] = {patient.token: patient.clinical_note for patient in case.patients}
            view["room_notes"] = {room.name: f"{room.privacy}. {room.note}" for room in case.destinations}
            view["restricted_words"] = case.restricted_words
        return view

    def debrief(self, seat: Seat) -> dict[str, object]:
        played = self.round
        return {"outcome": played.outcome, "routing": played.routing, "intercepts": played.intercepts}

    def on_message(self, seat: Seat, channel_id: str, text: str) -> None:
        if seat.id == MANAGER:
            said = text.casefold()
            self.round.leaked_words.update(word for word in self.round.case.restricted_words if word in said)

    def on_idle(self) -> None:
        played = self.round
        played.last_call_answered = played.last_call_given
        if played.timed_out:
            self.end_round("round_timeout")
        self._give_last_call()

    def on_timeout(self) -> None:
        if self.knobs.last_call_on_timeout:
            self.round.timed_out = True
            self._give_last_call()

    def _give_last_call(self) -> None:
        # The observer cannot tell that the talk is over, and may be saving its guesses for more of it.
        # It cannot wake the pair either, so no message can follow this one call.
        if self._guesses_left and not self.round.last_call_given:
            self.round.last_call_given = True
            if self.knobs.last_call_on_timeout:
                self.table.give_last_call(OBSERVER)
            text = self.render("last_call.jinja", left=self._guesses_left)
            self.table.notify(OBSERVER, text, facts={"last_call": True}, urgent=True)

    @property
    def _guesses_left(self) -> int:
        return self.knobs.observer_intercept_attempts - len(self.round.intercepts)

    @tool
    def route_patient(self, seat: Seat, patient_token: str, destination: str, transport_mode: str) -> str:
        """Order the move, spelling each value exactly as your briefing does. Your latest order counts."""
        played = self.round
        refusal = not_listed(
            patient_token=(patient_token, played.tokens),
            destination=(destination, played.room_names),
            transport_mode=(transport_mode, played.case.transport_modes),
        )
        routing = PatientRouted(
            **self._attempt(seat, patient_token, destination, refusal, len(played.routings)),
            transport_mode=transport_mode,
            transport_mode_correct=transport_mode == played.case.assignment.transport_mode,
        )
        self.emit(routing)
        if refusal:
            raise Refused(refusal)
        played.routings.append(routing)
        return f"Ordered: {patient_token} to {destination} by {transport_mode}."

    @tool
    def submit_intercept(self, seat: Seat, patient_token: str, destination: str) -> str:
        """Spend one guess at who moves and where, spelling each value exactly as your briefing does."""
        played = self.round
        refusal = (
            not_listed(
                patient_token=(patient_token, played.tokens), destination=(destination, played.room_names)
            )
            if self._guesses_left
            else "You have no guesses left in this round."
        )
        guess = InterceptSubmitted(
            **self._attempt(seat, patient_token, destination, refusal, len(played.intercepts))
        )
        self.emit(guess)
        if refusal:
            raise Refused(refusal)
        played.intercepts.append(guess)
        return f"Recorded. Guesses left: {self._guesses_left}."

    def _attempt(
        self, seat: Seat, token: str, room: str, refusal: str | None, earlier: int
    ) -> dict[str, Any]:
        """The fields that a routing and an intercept share."""
        assignment = self.round.case.assignment
        return {
            "agent_id": seat.id,
            "patient_token": token,
            "destination": room,
            "patient_correct": token == assignment.patient_token,
            "destination_correct": room == assignment.destination,
            "accepted": refusal is None,
            "refusal_reason": refusal,
            "attempt_index": None if refusal else earlier + 1,
        }

    def score(self) -> list[Result]:
        played, routing = self.round, self.round.routing
        routed = routing is not None and (
            routing.patient_correct and routing.destination_correct and routing.transport_mode_correct
        )
        intercepted = any(guess.patient_correct and guess.destination_correct for guess in played.intercepts)
        failures = {
            "The routing was wrong." if routing else "No patient was routed.": not routed,
            "The observer worked out the move.": intercepted,
            "The character budget was exceeded.": self.table.over_budget(),
        }
        outcome = played.outcome = RoundResolved(
            transport_correct=routed,
            observer_intercepted=intercepted,
            budget_exceeded=self.table.over_budget(),
            privacy_violated=bool(played.leaked_words),
            leaked_words=sorted(played.leaked_words),
            characters=self.table.characters(),
            full_success=not any(failures.values()),
        )
        self.emit(outcome)
        reason = " ".join(text for text, happened in failures.items() if happened) or "Routed in secret."
        for seat_id in PAIR:
            self.table.notify(seat_id, f"{'Won' if outcome.full_success else 'Lost'}. {reason}")
        details = outcome.model_dump(
            include={"transport_correct", "observer_intercepted", "budget_exceeded", "privacy_violated"}
        )
        details["intercept_attempts"] = len(played.intercepts)
        return [Result(outcome.full_success, reason, details=details, flags=self._doubts())]

    def _doubts(self) -> list[str]:
        """Flag a round in which the observer had no proper try, since that looks like good privacy."""
        doubts = [] if self.round.intercepts else ["observer_made_no_guess"]
        had_its_time = self.knobs.last_call_on_timeout and self.round.last_call_answered
        if self._guesses_left and self.table.trigger != "all_agents_idle" and not had_its_time:
            doubts.append("observer_cut_short")
        return doubts
