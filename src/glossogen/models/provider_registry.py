"""Every provider of models, as one record each. It is plain data, so that reading it loads no SDK."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Dialect:
    """How a server departs from plain chat completions. `ignores` are settings that it would not act on."""

    ignores: tuple[str, ...] = ()
    ignores_while_thinking: tuple[str, ...] = ()
    renames: Mapping[str, str] = field(default_factory=dict)
    thinking_switch: Literal["effort", "reasoning", "thinking", "chat_template"] = "effort"
    is_router: bool = False
    """It passes requests on to other providers, and reports what each cost."""
    needs_reasoning_content: bool = False
    has_mistral_turns: bool = False


@dataclass(frozen=True)
class Provider:
    """`api` is `chat` for our own client, and otherwise names a way through Pydantic AI."""

    name: str
    api: Literal["chat", "anthropic", "openai", "azure", "gemini", "vertex", "bedrock"]
    key_variables: tuple[str, ...]
    url_variable: str
    default_url: str | None = None
    example_url: str | None = None
    """Set if the user must give an address."""
    listed_as: str | None = None
    """Its id in the price list."""
    small_model: str | None = None
    """A cheap model, which `glossogen check` tries when none is named."""
    dialect: Dialect = field(default_factory=Dialect)
    is_own_server: bool = False
    """The user runs it, so it may need no key, and queues requests where a hosted one answers 429."""
    login_variable: str | None = None
    """With this set and no key, the SDK finds the cloud's usual credentials."""
    other_variables: tuple[str, ...] = ()
    extra: tuple[str, str] | None = None
    """The extra that it needs, and a module that comes with it."""

    @property
    def variables(self) -> tuple[str, ...]:
        login = [self.login_variable] if self.login_variable else []
        return (*self.key_variables, self.url_variable, *login, *self.other_variables)


def _chat(name: str, url: str, small_model: str, dialect: Dialect, listed_as: str | None = None) -> Provider:
    key, address = f"{name.upper()}_API_KEY", f"{name.upper()}_BASE_URL"
    return Provider(
        name,
        "chat",
        (key,),
        address,
        url,
        listed_as=listed_as or name,
        small_model=small_model,
        dialect=dialect,
    )


_PENALTIES = ("presence_penalty", "frequency_penalty")

_RECORDS = (
    Provider(
        "anthropic",
        "anthropic",
        ("ANTHROPIC_API_KEY",),
        "ANTHROPIC_BASE_URL",
        listed_as="anthropic",
        small_model="claude-haiku-4-5",
    ),
    Provider(
        "openai",
        "openai",
        ("OPENAI_API_KEY",),
        "OPENAI_BASE_URL",
        listed_as="openai",
        small_model="gpt-5.4-mini",
    ),
    Provider(
        "google-gla",
        "gemini",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        small_model="gemini-3.5-flash-lite",
        listed_as="google",
    ),
    Provider(
        "ollama",
        "chat",
        ("OLLAMA_API_KEY",),
        "OLLAMA_BASE_URL",
        example_url="http://localhost:11434/v1",
        dialect=Dialect(ignores=("top_k", "logit_bias", "service_tier", "parallel_tool_calls")),
        is_own_server=True,
    ),
    Provider(
        "self-hosted",
        "chat",
        ("SELF_HOSTED_API_KEY",),
        "SELF_HOSTED_BASE_URLS",
        dialect=Dialect(thinking_switch="chat_template"),
        is_own_server=True,
        other_variables=("SELF_HOSTED_API_KEYS",),
    ),
    _chat(
        "openrouter",
        "https://openrouter.ai/api/v1",
        "openai/gpt-5.4-mini",
        Dialect(thinking_switch="reasoning", is_router=True),
    ),
    _chat(
        "deepseek",
        "https://api.deepseek.com",
        "deepseek-flash",
        Dialect(
            ignores=("top_k", "seed", "logit_bias"),
            ignores_while_thinking=("temperature", "top_p", *_PENALTIES),
            thinking_switch="thinking",
            needs_reasoning_content=True,
        ),
    ),
    _chat(
        "groq",
        "https://api.groq.com/openai/v1",
        "openai/gpt-oss-20b",
        Dialect(ignores=("top_k", "logit_bias")),
    ),
    _chat(
        "mistral",
        "https://api.mistral.ai/v1",
        "mistral-small-latest",
        Dialect(
            ignores=("top_k", "logit_bias", "service_tier"),
            renames={"seed": "random_seed"},
            has_mistral_turns=True,
        ),
    ),
    _chat(
        "xai", "https://api.x.ai/v1", "grok-4.3", Dialect(ignores=("top_k", "logit_bias")), listed_as="x-ai"
    ),
    Provider(
        "azure",
        "azure",
        ("AZURE_OPENAI_API_KEY",),
        "AZURE_OPENAI_ENDPOINT",
        example_url="https://RESOURCE.openai.azure.com",
        listed_as="azure",
    ),
    Provider(
        "bedrock",
        "bedrock",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        "BEDROCK_BASE_URL",
        listed_as="aws",
        small_model="us.anthropic.claude-haiku-4-5-20251001-v1:0",
        login_variable="AWS_REGION",
        other_variables=("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"),
        extra=("bedrock", "boto3"),
    ),
    Provider(
        "google-vertex",
        "vertex",
        ("GOOGLE_CLOUD_API_KEY",),
        "GOOGLE_VERTEX_BASE_URL",
        small_model="gemini-3.5-flash-lite",
        listed_as="google",
        login_variable="GOOGLE_CLOUD_PROJECT",
        other_variables=("GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS"),
    ),
)

PROVIDERS = {provider.name: provider for provider in _RECORDS}
PROVIDER_VARIABLES = tuple(name for provider in _RECORDS for name in provider.variables)
