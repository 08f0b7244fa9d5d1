"""From what a user types after `--target` to targets."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property

from glossogen.gym.bus.client import BusClient, BusSettings
from glossogen.gym.bus.mailroom import Mailroom
from glossogen.gym.bus.messages import NAME
from glossogen.gym.scenario import digest_of
from glossogen.gym.targets.command import CommandTarget
from glossogen.gym.targets.model import ModelTarget
from glossogen.gym.targets.resident import ResidentTarget
from glossogen.gym.targets.target import Target
from glossogen.gym.targets.team import Team
from glossogen.models.values import ModelRef
from glossogen.providers.model import Models
from glossogen.providers.setting_checks import read_settings, require_usable
from glossogen.support.errors import InputError
from glossogen.support.text import without_surrogates

_FORMS = "a resident's name, model:PROVIDER/MODEL, a2a:URL or cmd:COMMAND"

_SPEC = re.compile(rf"(?:(?P<name>{NAME})=)?(?P<kind>model|a2a|cmd):(?P<rest>.+)", re.DOTALL)


@dataclass
class Lineup:
    """Making one checks every spec, and contacts nobody."""

    specs: Sequence[str]
    models: Models
    bus_settings: BusSettings = field(default_factory=BusSettings)
    system_prompt: str | None = None
    cast_specs: Sequence[str] = ()
    """Each is ROLE=SPEC."""
    targets: list[Target] = field(init=False, default_factory=list)
    cast: dict[str, Target] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        problems: list[str] = []
        specs, roles = list(dict.fromkeys(map(without_surrogates, self.specs))), self._roles(problems)
        made = {}
        for spec in dict.fromkeys([*specs, *roles.values()]):
            try:
                made[spec] = self._target(spec)
            except InputError as error:
                problems += error.problems
        names = [target.name for target in made.values()]
        problems += [f"two targets are called {name!r}." for name in names if names.count(name) > 1]
        if problems:
            raise InputError(*dict.fromkeys(problems))
        self.targets, self.cast = [made[spec] for spec in specs], {role: made[roles[role]] for role in roles}
        if self.system_prompt and not self.called_models:
            for target in self.everyone:
                target.profile.system_prompt = digest_of(self.system_prompt)

    def _roles(self, problems: list[str]) -> dict[str, str]:
        roles: dict[str, str] = {}
        for given in map(without_surrogates, self.cast_specs):
            if not (match := re.fullmatch(rf"({NAME})=(.+)", given, re.DOTALL)):
                problems.append(f"--cast is {given[:80]!r}: expected ROLE=SPEC.")
            elif roles.setdefault(match[1], match[2]) != match[2]:
                problems.append(f"--cast: {match[1]} is cast twice.")
        return roles

    @property
    def everyone(self) -> list[Target]:
        return list(dict.fromkeys([*self.targets, *self.cast.values()]))

    def teams_for(self, roles: Sequence[str]) -> list[Team]:
        """Each target in turn plays every role that is not cast."""
        if roles and all(role in self.cast for role in roles):
            return [Team(self.cast[roles[0]], {role: self.cast[role] for role in roles})]
        return [Team(lead, {role: self.cast.get(role, lead) for role in roles}) for lead in self.targets]

    @cached_property
    def mailroom(self) -> Mailroom:
        return Mailroom(BusClient.of(self.bus_settings, self.models.environment))

    @property
    def residents(self) -> list[str]:
        return [target.name for target in self.everyone if isinstance(target, ResidentTarget)]

    @property
    def called_models(self) -> list[ModelRef]:
        return [target.ref for target in self.everyone if isinstance(target, ModelTarget)]

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[list[Target]]:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.models)
            if self.residents:
                await stack.enter_async_context(self.mailroom.opened())
            for target in self.everyone:
                await stack.enter_async_context(target.connected())
            yield self.targets

    def _target(self, spec: str) -> Target:
        if spec == self.bus_settings.agent_id:
            raise InputError(f"--target is {spec!r}, the gym's own name on the bus. See --as.")
        if re.fullmatch(NAME, spec):
            return ResidentTarget(spec, self.mailroom, self.bus_settings.pace)
        if not (match := _SPEC.fullmatch(spec)):
            to_cast = (
                " To give a resident a role, use --cast." if re.fullmatch(f"{NAME}={NAME}", spec) else ""
            )
            raise InputError(f"--target is {spec[:80]!r}: expected {_FORMS}.{to_cast}")
        name, rest = match["name"] or spec, match["rest"]
        if match["kind"] == "cmd":
            return CommandTarget(name, rest)
        if match["kind"] == "a2a":
            from glossogen.gym.targets.a2a import A2aTarget

            return A2aTarget(name, rest, self.models.environment)
        return self._model_target(match["name"], rest)

    def _model_target(self, name: str | None, rest: str) -> ModelTarget:
        """Settings may follow the model, as JSON."""
        path, brace, json_text = rest.partition("{")
        provider, _, model = path.strip().partition("/")
        if not model:
            raise InputError(f"--target is {'model:' + path!r}: expected model:PROVIDER/MODEL.")
        ref = ModelRef(provider=provider, model=model)
        settings = read_settings(brace + json_text or None, "--target")
        require_usable(ref, settings, self.models.environment, "--target")
        # As typed, the name could hold a header's value.
        name = name or f"model:{path.strip()}{settings.model_dump_json() if settings else ''}"
        return ModelTarget(name, ref, self.system_prompt, self.models, settings)
