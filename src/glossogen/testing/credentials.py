"""Hides the providers' keys and addresses, so that a scenario under test cannot reach a model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from glossogen.models.provider_registry import PROVIDER_VARIABLES

_VARIABLES = (*PROVIDER_VARIABLES, "HF_TOKEN")


@contextmanager
def credentials_hidden() -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)
