"""Finding the events that a scenario defines."""

import sys
from importlib import import_module

from glossogen.authoring.scenario import AnyScenario
from glossogen.models import event, event_base
from glossogen.models.event_base import EventBase


def name_of(event_class: type[EventBase]) -> str | None:
    default = event_class.model_fields["event_type"].default
    return default if isinstance(default, str) else None


def event_classes_of(scenario: type[AnyScenario]) -> list[type[EventBase]]:
    """The event classes in the scenario's `events.py`, and then any others in the scenario's own module."""
    module = sys.modules[scenario.__module__]
    modules = [module]
    if module.__package__ and (scenario.folder() / "events.py").is_file():
        modules.insert(0, import_module(".events", module.__package__))
    classes = (value for each in modules for value in vars(each).values() if isinstance(value, type))
    platform = (event.__name__, event_base.__name__)
    return [
        each
        for each in dict.fromkeys(classes)
        if issubclass(each, EventBase) and each.__module__ not in platform
    ]
