"""Pydantic AI's model for each hosted API. Every one sends through our own HTTP client."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anyio
import httpx2
from pydantic_ai.models import Model

from glossogen.providers.endpoints import Endpoint
from glossogen.support.errors import InputError


def sdk_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    name = endpoint.ref.model
    access: dict[str, Any] = {"api_key": endpoint.key, "base_url": endpoint.base_url, "http_client": http}
    match endpoint.provider.api:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(**access))
        case "openai":
            from pydantic_ai.models.openai import OpenAIResponsesModel
            from pydantic_ai.providers.openai import OpenAIProvider

            return OpenAIResponsesModel(name, provider=OpenAIProvider(**access))
        case "azure":
            from pydantic_ai.models.openai import OpenAIResponsesModel
            from pydantic_ai.providers.azure import AzureProvider

            address = access.pop("base_url").removesuffix("/v1").removesuffix("/openai")
            provider = AzureProvider(azure_endpoint=f"{address}/openai/v1", **access)
            return OpenAIResponsesModel(name, provider=provider)
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(**access))
        case "vertex":
            return _vertex(endpoint, access)
        case _:
            return _bedrock(endpoint, http)


def _vertex(endpoint: Endpoint, access: dict[str, Any]) -> Model:
    from google.auth.exceptions import GoogleAuthError
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    variables = endpoint.environment
    with _as_input_error(endpoint, GoogleAuthError):
        if not endpoint.key:
            access["project"] = variables["GOOGLE_CLOUD_PROJECT"]
            access["location"] = variables.get("GOOGLE_CLOUD_LOCATION", "global")
            if path := variables.get("GOOGLE_APPLICATION_CREDENTIALS"):  # The SDK does not read `.env`.
                os.environ.setdefault("GOOGLE_APPLICATION_CREDENTIALS", path)
        return GoogleModel(endpoint.ref.model, provider=GoogleCloudProvider(**access))


def _bedrock(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    import boto3
    from botocore import UNSIGNED
    from botocore.awsrequest import AWSResponse
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    def send(request: Any, **_: object) -> Any:
        """Boto calls this from a thread, in place of sending the request itself."""
        headers = dict(request.headers) | (
            {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        )
        ours = http.build_request(request.method, request.url, headers=headers, content=request.body)
        answer = anyio.from_thread.run(http.send, ours)
        response = AWSResponse(request.url, answer.status_code, dict(answer.headers), None)
        response._content = answer.content
        return response

    variables = endpoint.environment
    with _as_input_error(endpoint, BotoCoreError):
        session = boto3.Session(
            aws_access_key_id=variables.get("AWS_ACCESS_KEY_ID"),
            aws_secret_access_key=variables.get("AWS_SECRET_ACCESS_KEY"),
            aws_session_token=variables.get("AWS_SESSION_TOKEN"),
            profile_name=variables.get("AWS_PROFILE"),
            region_name=variables["AWS_REGION"],
        )
        if not (endpoint.key or session.get_credentials()):
            raise InputError(f"{endpoint.ref} needs AWS_BEARER_TOKEN_BEDROCK, or AWS's usual credentials.")
        config = Config(
            retries={"total_max_attempts": 1}, signature_version=UNSIGNED if endpoint.key else "v4"
        )
        client = session.client("bedrock-runtime", endpoint_url=endpoint.base_url, config=config)
    client.meta.events.register_last("before-send", send)
    return BedrockConverseModel(endpoint.ref.model, provider=BedrockProvider(bedrock_client=client))


@contextmanager
def _as_input_error(endpoint: Endpoint, kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise InputError(f"{endpoint.ref}: {error}") from error
