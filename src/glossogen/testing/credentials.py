"""Keeping a scenario under test away from every provider."""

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
