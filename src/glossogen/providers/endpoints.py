"""Where each provider is, and with what key: from the environment, or else the nearest `.env` file."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values

from glossogen.models.values import MODEL_PROVIDERS, ModelRef
from glossogen.support.errors import InputError, unknown_name
from glossogen.support.text import decode_file

KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "google-gla": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "ollama": ("OLLAMA_API_KEY",),
    "self-hosted": ("SELF_HOSTED_API_KEY",),
}
URL_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "openai": "OPENAI_BASE_URL",
    "google-gla": "GOOGLE_GEMINI_BASE_URL",
    "ollama": "OLLAMA_BASE_URL",
    "self-hosted": "SELF_HOSTED_BASE_URLS",
}
CHAT_COMPLETIONS_PROVIDERS = ("ollama", "self-hosted")


@dataclass(frozen=True)
class Endpoint:
    ref: ModelRef
    key_variable: str
    base_url: str | None = field(repr=False)
    key: str = field(repr=False)

    def redact(self, text: str) -> str:
        """Servers quote a bad key back, and their errors are logged."""
        for secret in (self.key, urlsplit(self.base_url or "").password):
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
    if ref.provider not in MODEL_PROVIDERS:
        raise InputError(unknown_name("provider", ref.provider, MODEL_PROVIDERS))
    variables = KEY_VARIABLES[ref.provider]
    variable = next((name for name in variables if name in environment), variables[0])
    key = environment.get(variable, "")
    if not key and ref.provider not in CHAT_COMPLETIONS_PROVIDERS:
        raise InputError(f"{ref} needs {' or '.join(variables)}. Export it, or put it in a .env file.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a character that no key has. Paste it again.")
    return Endpoint(ref, variable, _base_url(ref, environment), key)


def _base_url(ref: ModelRef, environment: Mapping[str, str]) -> str | None:
    variable = URL_VARIABLES[ref.provider]
    url = environment.get(variable)
    if ref.provider == "self-hosted":
        url = _self_hosted_url(ref, url)
    if url is None:
        if ref.provider == "ollama":
            raise InputError(f"{ref} needs {variable}, such as http://localhost:11434/v1.")
        return None
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{variable} must give an address that starts with http:// or https://.")
    bare_host = ref.provider in CHAT_COMPLETIONS_PROVIDERS and not parts.path.strip("/")
    return url.rstrip("/") + ("/v1" if bare_host else "")


def _self_hosted_url(ref: ModelRef, setting: str | None) -> str:
    example = json.dumps({ref.model: "http://localhost:8000/v1"})
    try:
        urls = json.loads(setting or "")
    except ValueError:
        urls = None
    if not isinstance(urls, dict):
        raise InputError(f"{ref} needs SELF_HOSTED_BASE_URLS to hold JSON such as '{example}'.")
    if ref.model not in urls:
        raise InputError("SELF_HOSTED_BASE_URLS: " + unknown_name("model", ref.model, urls))
    return str(urls[ref.model])
