"""Who takes one trial: a lone target, or one for each participant."""

from collections.abc import Mapping
from dataclasses import dataclass

from glossogen.gym.targets.target import Target
from glossogen.gym.trial import Profile


@dataclass(frozen=True)
class Team:
    """`lead` takes the trial if it has no roles. A verdict on several agents goes to them together."""

    lead: Target
    cast: Mapping[str, Target]

    @property
    def members(self) -> list[Target]:
        return list(dict.fromkeys(self.cast.values())) or [self.lead]

    @property
    def name(self) -> str:
        return " + ".join(each.name for each in self.members)

    @property
    def profile(self) -> Profile:
        if len(self.members) == 1:
            return self.lead.profile
        prompts = dict.fromkeys(each.profile.system_prompt or "unknown" for each in self.members)
        return Profile(
            kind="team",
            description=", ".join(f"{role} is {target.name}" for role, target in self.cast.items()),
            is_program=any(each.profile.is_program for each in self.members),
            system_prompt=" + ".join(prompts),
        )
