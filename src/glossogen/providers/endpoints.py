"""Where each provider is, and with what key: from the environment, or else the nearest `.env` file."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values

from glossogen.models.model_settings import ModelSettings
from glossogen.models.provider_registry import PROVIDERS, Provider
from glossogen.models.values import ModelRef
from glossogen.support.errors import InputError, missing_extra, unknown_name
from glossogen.support.text import decode_file, is_http_address

_STAND_IN = "(a stand-in environment)"
_OWN_KEYS = "SELF_HOSTED_API_KEYS"
_EXAMPLE_URL = "http://localhost:8000/v1"
_OTHER_SECRETS = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


@dataclass(frozen=True)
class Endpoint:
    ref: ModelRef
    key_variable: str
    base_url: str | None = field(repr=False)
    key: str = field(repr=False)
    environment: Mapping[str, str] = field(repr=False)

    @property
    def provider(self) -> Provider:
        return PROVIDERS[self.ref.provider]

    def redact(self, text: str, settings: ModelSettings) -> str:
        """Servers quote a bad key or header back, and their errors are logged."""
        headers = header_values(settings, self.environment).values()
        others = map(self.environment.get, _OTHER_SECRETS)
        for secret in (self.key, urlsplit(self.base_url or "").password, *headers, *others):
            if secret and len(secret) > 3:
                text = text.replace(secret, "[secret]")
        return text


def read_environment() -> dict[str, str]:
    folders = (Path.cwd(), *Path.cwd().parents)
    nearest = next((folder / ".env" for folder in folders if (folder / ".env").is_file()), None)
    try:
        from_file = (
            dotenv_values(stream=StringIO(decode_file(nearest.read_bytes(), "replace"))) if nearest else {}
        )
    except OSError as error:
        raise InputError(f"{nearest}: cannot be read: {error.strerror}.") from error
    both = (*from_file.items(), *os.environ.items())
    return {name: value.strip() for name, value in both if value and value.strip()}


def find_endpoint(ref: ModelRef, environment: Mapping[str, str]) -> Endpoint:
    """Checks all that can be checked without a request."""
    if ref.provider not in PROVIDERS:
        raise InputError(unknown_name("provider", ref.provider, PROVIDERS))
    provider = PROVIDERS[ref.provider]
    variable, key = _key(ref, provider, environment)
    login = provider.login_variable
    if provider.api == "bedrock" and login not in environment:
        raise InputError(f"{ref} needs {login}, such as us-east-1.")
    if not (key or provider.is_own_server or login in environment):
        wanted = " or ".join(filter(None, [*provider.key_variables, login]))
        raise InputError(f"{ref} needs {wanted}. Export it, or put it in a .env file.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Paste it again.")
    if provider.extra and not find_spec(provider.extra[1]):
        raise InputError(f"{ref} needs {missing_extra(provider.extra[0])}")
    if login and not key:
        variable = f"the cloud's credentials, or set {variable}"
    return Endpoint(ref, variable, _base_url(ref, provider, environment), key, environment)


def models_to_try(name: str, environment: Mapping[str, str]) -> list[ModelRef]:
    """The models to try when the user names none. Empty if the provider has no key or address set."""
    provider = PROVIDERS[name]
    if name == "self-hosted" and provider.url_variable in environment:
        any_model = ModelRef(provider=name, model="MODEL")
        models = list(_by_model(any_model, provider.url_variable, environment, _EXAMPLE_URL))
    else:
        has_key = any(variable in environment for variable in provider.key_variables)
        models = [provider.small_model] if has_key and provider.small_model else []
    return [ModelRef(provider=name, model=model) for model in models]


def stand_in_environment() -> dict[str, str]:
    """Enough for every provider to pass `find_endpoint`, for plans that send nothing."""
    hosted = [provider for provider in PROVIDERS.values() if not provider.is_own_server]
    keys = {provider.key_variables[0]: "unused" for provider in hosted} | {_STAND_IN: "yes"}
    return keys | {each.url_variable: "http://127.0.0.1:9" for each in hosted} | {"AWS_REGION": "us-east-1"}


def header_values(settings: ModelSettings, environment: Mapping[str, str]) -> dict[str, str]:
    """The extra headers to send. Settings are logged, so they name a variable in place of each value."""
    values = {}
    for name, reference in (settings.extra_headers or {}).items():
        value = os.environ.get(reference[1:]) or environment.get(reference[1:], "")
        if not (value and value.isascii() and value.isprintable()):
            raise InputError(
                f"the header {name} has no usable value, and none is ever logged. "
                f"Give extra_headers again, or set {reference[1:]}."
            )
        values[name] = value
    return values


def _key(ref: ModelRef, provider: Provider, environment: Mapping[str, str]) -> tuple[str, str]:
    """Returns the name of the variable that should hold the key, and the key, which may be empty."""
    if ref.provider == "self-hosted" and _OWN_KEYS in environment:
        keys = _by_model(ref, _OWN_KEYS, environment, example="KEY")
        if ref.model in keys:
            return _OWN_KEYS, str(keys[ref.model] or "").strip()
    names = provider.key_variables
    variable = next((name for name in names if name in environment), names[0])
    return variable, environment.get(variable, "")


def _base_url(ref: ModelRef, provider: Provider, environment: Mapping[str, str]) -> str | None:
    variable = provider.url_variable
    url = environment.get(variable, provider.default_url)
    if ref.provider == "self-hosted":
        if url is None and _STAND_IN in environment:
            return None
        urls = _by_model(ref, variable, environment, _EXAMPLE_URL)
        if ref.model not in urls:
            raise InputError(f"{variable}: {unknown_name('model', ref.model, urls)}")
        url = str(urls[ref.model])
    if url is None:
        if provider.example_url:
            raise InputError(f"{ref} needs {variable}, such as {provider.example_url}.")
        return None
    if not is_http_address(url):
        raise InputError(f"{variable} must give an address that starts with http:// or https://.")
    bare_host = provider.is_own_server and not urlsplit(url).path.strip("/")
    return url.rstrip("/") + ("/v1" if bare_host else "")


def _by_model(
    ref: ModelRef, variable: str, environment: Mapping[str, str], example: str
) -> dict[str, object]:
    try:
        table = json.loads(environment.get(variable, ""))
    except ValueError:
        table = None
    if not isinstance(table, dict):
        raise InputError(f"{ref} needs {variable} to hold JSON such as '{json.dumps({ref.model: example})}'.")
    return table
