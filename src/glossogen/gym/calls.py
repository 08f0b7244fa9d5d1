"""Calling a model for the gym, as a target or as the judge."""

from collections.abc import Callable
from typing import TypeVar

from glossogen.models.conversation import Completion, Prompt
from glossogen.models.values import Bill, RunLimits
from glossogen.providers.failures import CallFailed, Fault
from glossogen.providers.model import FailedAttempt, Model, Watcher
from glossogen.support.errors import NoVerdictError

T = TypeVar("T")


class Meter(Watcher):
    """Makes one call, and adds to `charges` each attempt that may be charged for."""

    def __init__(self, charges: list[Bill], on_admitted: Callable[[], None] = lambda: None) -> None:
        self.last_failure: CallFailed | None = None
        self._charges = charges
        self._on_admitted = on_admitted

    def before_attempt(self) -> None:
        if not self.last_failure:
            self._on_admitted()

    def on_failure(self, attempt: FailedAttempt) -> None:
        if attempt.failure.fault is not Fault.CANCELLED:
            self.last_failure = attempt.failure
        if attempt.bill.is_charged:
            self._charges.append(attempt.bill)

    async def call(
        self, model: Model, prompt: Prompt, read: Callable[[Completion], T], limits: RunLimits
    ) -> T:
        try:
            answered = await model.call(prompt, read, limits, self)
        except CallFailed as failure:
            if failure.fault is Fault.TRANSIENT:
                raise NoVerdictError(f"{model.ref} keeps failing: {self.last_failure}") from failure
            raise
        self._charges.append(answered.bill)
        return answered.value
