"""Keeping a scenario under test away from every provider."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from glossogen.providers.endpoints import KEY_VARIABLES, URL_VARIABLES

_VARIABLES = (
    *URL_VARIABLES.values(),
    *(name for names in KEY_VARIABLES.values() for name in names),
    "HF_TOKEN",
)


@contextmanager
def credentials_hidden() -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in _VARIABLES if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)
