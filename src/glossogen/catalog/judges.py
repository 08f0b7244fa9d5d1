"""Finding the judges of an installed scenario."""

import sys
from functools import cache

from pydantic import BaseModel

from glossogen.authoring.judging import Judge
from glossogen.authoring.scenario import AnyScenario


@cache
def judges_of(scenario: type[AnyScenario]) -> dict[str, Judge[BaseModel]]:
    """The judges that are attributes of the scenario's class or of a module beside it, keyed by template."""
    classes = scenario.__mro__
    packages = {each.__module__.rpartition(".")[0] or each.__module__ for each in classes}
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name in packages or name.rpartition(".")[0] in packages
    ]
    named = (value for owner in (*modules, *reversed(classes)) for value in vars(owner).values())
    return {value.template: value for value in named if isinstance(value, Judge)}
