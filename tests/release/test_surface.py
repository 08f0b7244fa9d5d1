"""A program written against the first release keeps working."""

import json
from pathlib import Path

import pytest

from tests.release import surface

RELEASED = json.loads((Path(__file__).parents[1] / "fixtures/release_1/surface.json").read_text())


def breaks(released, today):
    for name, was in released.items():
        if (now := today.get(name)) is None:
            yield f"{name} is gone"
            continue
        yield from (f"{name} no longer takes {each}" for each in was["takes"] if each not in now["takes"])
        yield from (f"{name} now needs {each}" for each in now["needs"] if each not in was["needs"])
        order = was.get("in_order", [])
        if now.get("in_order", [])[: len(order)] != order:
            yield f"{name} takes its arguments in another order"


@pytest.mark.parametrize("kind", ["commands", "routes", "pages", "mcp_tools"])
def test_what_was_offered_stays(kind):
    assert list(breaks(RELEASED[kind], getattr(surface, kind)())) == []


def test_public_names_stay():
    assert list(breaks(RELEASED["names"], surface.look_up(RELEASED["names"]))) == []


def test_a_break_is_noticed():
    was = {"takes": ["a", "b"], "needs": [], "in_order": ["a", "b"]}
    now = {"takes": ["b", "c"], "needs": ["c"], "in_order": ["b", "c"]}
    assert len(list(breaks({"f": was, "g": was}, {"f": now}))) == 4
