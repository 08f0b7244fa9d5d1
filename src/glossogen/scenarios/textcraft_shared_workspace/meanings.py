"""What each crafter has to say of its recipes."""

from collections.abc import Iterator

from glossogen.authoring.meanings import Meaning, Value
from glossogen.models.recording import Recording
from glossogen.scenarios.textcraft_shared_workspace.events import RecipesDealt, TaskStarted
from glossogen.scenarios.textcraft_shared_workspace.task import Recipe, Task


def read_meanings(played: Recording) -> Iterator[Meaning]:
    for started, dealt in zip(played.of_type(TaskStarted), played.of_type(RecipesDealt), strict=False):
        recipes = {recipe.command: recipe for recipe in Task.model_validate(started.task).recipes}
        for seat_id, hand in dealt.hands.items():
            yield Meaning(seat_id, {"recipes": [_parts(recipes[command]) for command in hand]})


def _parts(recipe: Recipe) -> dict[str, Value]:
    parts: dict[str, Value] = {"output": recipe.output, "count": recipe.count}
    for number, (item, count) in enumerate(sorted(recipe.inputs.items()), 1):
        parts |= {f"input_{number}": item, f"input_{number}_count": count}
    return parts
