"""`glossogen check`."""

from collections.abc import Mapping
from typing import Annotated

from typer import Exit, Option

from glossogen.cli.shared.flags import Json, MaxCost, MaxTokens, Prices, RequestTimeout
from glossogen.cli.shared.output import print_json, say
from glossogen.cli.shared.spending import asked_limits, spending_limits
from glossogen.models.model_settings import ModelSettings
from glossogen.models.provider_registry import PROVIDERS
from glossogen.models.spend import Spend
from glossogen.models.values import ModelRef
from glossogen.providers.checkup import Checkup, check_model
from glossogen.providers.endpoints import find_endpoint, models_to_try, read_environment
from glossogen.providers.model import Models
from glossogen.providers.setting_checks import read_settings, require_usable
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.interrupts import until_signalled

_MARKS = {True: ("ok", "green"), False: ("FAILED", "red"), None: ("", "")}


def check(
    provider: Annotated[
        str | None, Option(metavar="NAME", help="[default: each provider whose key or address is set]")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="[default: a small model of the provider's]")
    ] = None,
    model_settings: Annotated[
        str | None, Option(metavar="JSON", help='The settings to try, such as {"thinking": "high"}.')
    ] = None,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    price: Prices = None,
    patience: Annotated[float, Option(metavar="SECONDS", help="How long a failing call is retried.")] = 5,
    request_timeout: RequestTimeout = None,
    as_json: Json = False,
) -> None:
    asked = asked_limits(locals())
    environment, settings = read_environment(), read_settings(model_settings, "--model-settings")
    refs = _models_to_check(provider, model, environment)
    limits = spending_limits(asked, refs[0].model if len(refs) == 1 else None)
    for ref in refs:
        find_endpoint(ref, environment)
        require_usable(ref, settings, environment, "--model-settings")
    checkups = until_signalled(
        _check_each(Models(environment, limits=limits), refs, settings, as_json=as_json)
    )
    if as_json:
        print_json([_as_data(each) for each in checkups])
    if not all(each.passed for each in checkups):
        raise Exit(1)


def _models_to_check(
    provider: str | None, model: str | None, environment: Mapping[str, str]
) -> list[ModelRef]:
    if provider is None:
        if model:
            raise InputError(f"--model {model} needs --provider, one of: {', '.join(PROVIDERS)}.")
        if not (refs := [ref for name in PROVIDERS for ref in models_to_try(name, environment)]):
            raise InputError(
                "no provider has a key set. Export one, such as ANTHROPIC_API_KEY, "
                "or name a model with --provider and --model."
            )
        return refs
    if provider not in PROVIDERS:
        raise InputError(f"--provider: {unknown_name('provider', provider, PROVIDERS)}")
    if model := model or PROVIDERS[provider].small_model:
        return [ModelRef(provider=provider, model=model)]
    if not (refs := models_to_try(provider, environment)):
        raise InputError(f"--provider {provider} needs --model.")
    return refs


async def _check_each(
    models: Models, refs: list[ModelRef], settings: ModelSettings, *, as_json: bool
) -> list[Checkup]:
    checkups = []
    async with models:
        models.preload(refs)
        for ref in refs:
            say(f"Checking {ref}", "bold", stderr=as_json)
            checkups.append(await check_model(models, ref, settings))
            for finding in () if as_json else checkups[-1].findings:
                mark, style = _MARKS[finding.passed]
                say(f"  {finding.name:<15}{mark:<8}{finding.detail}", style)
    return checkups


def _as_data(checkup: Checkup) -> dict[str, object]:
    return checkup.model.model_dump() | {
        "passed": checkup.passed,
        "findings": checkup.findings,
        "cost_usd": Spend.of(checkup.bills).cost,
    }
