"""Calling a model for the gym, as a target or as the judge."""

from collections.abc import Callable
from typing import Any, TypeVar

from glossogen.gym.trial import Charge
from glossogen.models.conversation import Completion, Prompt
from glossogen.models.values import RunLimits
from glossogen.providers.failures import OUTAGES, CallFailed, Fault
from glossogen.providers.model import FailedAttempt, Model, Watcher
from glossogen.support.errors import NoVerdictError

T = TypeVar("T")


class OutOfService(NoVerdictError):
    """Asking again cannot help."""


class Meter(Watcher):
    """Adds every answered call to `charges`, those whose answer was of no use too."""

    def __init__(self, charges: list[Charge]) -> None:
        self.last_failure: CallFailed | None = None
        self._charges = charges

    def on_failure(self, attempt: FailedAttempt) -> None:
        self.last_failure = attempt.failure
        self.charge(attempt.bill)

    def charge(self, bill: dict[str, Any]) -> None:
        if bill.keys() & {"usage", "estimate"}:
            charge = Charge(model=bill["model"], usage=bill.get("usage"), cost_usd=bill.get("cost_usd"))
            self._charges.append(charge)


class Caller:
    """After a refused key, an unknown model or a spent quota, it sends nothing more."""

    def __init__(self, model: Model) -> None:
        self.ref = model.ref
        self._model = model
        self._lasting_failure: CallFailed | None = None

    async def call(
        self, prompt: Prompt, read: Callable[[Completion], T], limits: RunLimits, meter: Meter
    ) -> T:
        if self._lasting_failure:
            raise OutOfService(str(self._lasting_failure))
        try:
            answered = await self._model.call(prompt, read, limits, meter)
        except CallFailed as failure:
            if failure.fault in OUTAGES:
                self._lasting_failure = failure
                raise OutOfService(str(failure)) from failure
            if failure.fault is Fault.TRANSIENT:
                raise NoVerdictError(f"{self.ref} keeps failing: {meter.last_failure}") from failure
            raise
        meter.charge(answered.bill)
        return answered.value
