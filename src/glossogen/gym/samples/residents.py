"""Three residents that share their skills and differ in how much of a task they take in."""

import re
from random import Random

from glossogen.gym.samples import fixed_tasks, generated_tasks, interactive_tasks
from glossogen.gym.targets.target import AFRESH, Target
from glossogen.gym.trial import Profile
from glossogen.gym.verify.matching import as_text
from glossogen.models.values import Bill

_SKILLS = generated_tasks.SKILLS | fixed_tasks.SKILLS | interactive_tasks.SKILLS


class SampleResident(Target):
    """It sees only the text that any resident is sent."""

    def __init__(self, name: str, description: str, constraints_read: int | None, slip_rate: float) -> None:
        super().__init__(
            name, Profile(kind="program", description=description, is_program=True, context=AFRESH)
        )
        self._constraints_read = constraints_read
        self._slip_rate = slip_rate

    async def ask(self, subject: str, text: str, wait: float, charges: list[Bill]) -> str:
        taken_in = self._skim(text)
        skill = next((skill for cue, skill in _SKILLS.items() if cue in taken_in), None)
        if skill is None:
            return "I am a sample program, and I know only the shipped scenarios."
        answer = skill(taken_in)
        return answer if isinstance(answer, str) else f"```json\n{as_text(answer)}\n```"

    def _skim(self, text: str) -> str:
        """It stops reading the constraints early, and its eye skips numbered lines."""
        lines = text.splitlines()
        rng = Random(self.name + text)
        constraints = text.partition("\nConstraints:\n")[2].partition("\n\n")[0].splitlines()
        unread = constraints[self._constraints_read :] if self._constraints_read else []
        return "\n".join(
            line
            for line in lines
            if line not in unread and not (re.match(r"\d+\. ", line) and rng.random() < self._slip_rate)
        )


def sample_residents() -> list[SampleResident]:
    return [
        SampleResident("careful", "reads every line", None, 0.0),
        SampleResident("hasty", "reads three constraints, and skips one numbered line in 20", 3, 0.05),
        SampleResident("careless", "reads one constraint, and skips one numbered line in 8", 1, 0.125),
    ]
