"""A meaning as a multiple-choice question: which attributes a seat speaks of, and the options for each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from random import Random

from glossogen.catalog.scenarios import load_scenario, scenario_entry_points
from glossogen.evaluation.context import MetricContext
from glossogen.evaluation.language.corpus import Said, attributes_of, readable, values_of, varying_attributes
from glossogen.evaluation.language.language import Language

_LONG_OPTION = 40
_NEARLY_THE_SAME = 0.9


def coded_attributes(language: Language) -> list[str]:
    """The attributes that vary and have dictionary entries. A seat need not say all that it knows."""
    coded = {attribute for sense in language.entries for attribute in sense.first.slot}
    return [attribute for attribute in varying_attributes(language.messages) if attribute in coded]


@dataclass(frozen=True)
class Choices:
    """`words[attribute][value]` is the value as a player knows it."""

    words: Mapping[str, Mapping[str, str]]

    @classmethod
    def among(cls, messages: Sequence[Said], context: MetricContext) -> "Choices":
        """Make an option of each value that these messages' meanings have.

        The options are shuffled, since a code may follow the order of the scenario's own list.
        """
        name = context.run.started.scenario_name
        scenario = context.scenario or (load_scenario(name) if name in scenario_entry_points() else None)
        words = {}
        for attribute in attributes_of(messages):
            values = sorted(values_of(messages, attribute))
            Random(attribute).shuffle(values)
            words[attribute] = {
                value: scenario.in_words(attribute, value) if scenario else value for value in values
            }
        return cls(words)

    def options(self, attributes: Iterable[str]) -> dict[str, list[str]]:
        return {attribute: list(self.words[attribute].values()) for attribute in attributes}

    def value_of(self, attribute: str, answer: object) -> str | None:
        """The value whose option an answer names, if any. A long option may be copied with a slip."""
        if answer is None:
            return None
        options = self.words[attribute]
        by_words = {_plain(words): value for value, words in options.items()}
        given = _plain(str(answer))
        if given not in by_words:
            given = _plain(readable(answer))
        if given not in by_words and len(given) >= _LONG_OPTION:
            given = next(iter(get_close_matches(given, by_words, 1, _NEARLY_THE_SAME)), given)
        exact = (value for value, words in options.items() if words == answer)
        return next(exact, by_words.get(given))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
