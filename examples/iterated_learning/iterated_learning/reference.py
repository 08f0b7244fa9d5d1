"""A learner that repeats the words that it has met, and builds the others by analogy with them."""

from collections import Counter
from itertools import permutations, product
from string import ascii_lowercase

from glossogen.authoring import Player

Scene = tuple[str, ...]
Rule = list[tuple[int, dict[str, str]]]
"""For each place in a word, the attribute that it stands for, and the letter of each value."""


async def player(me: Player) -> None:
    words: dict[Scene, str] = me.memory.setdefault("words", {})
    attributes = me.view["attributes"]
    words.update((scene, word) for scene, word in me.view["lesson"].items() if len(word) == len(attributes))
    if len(word := me.memory.pop("last_word", "")) == len(attributes) and me.view["last"]:
        words[tuple(me.view["last"].details["scene"].values())] = word
    rule = _best_rule(words, list(attributes.values()), me)

    def word_for(scene: Scene) -> str:
        return words.get(scene) or "".join(letters[scene[attribute]] for attribute, letters in rule)

    if me.view["scene"]:
        word = me.memory["last_word"] = word_for(tuple(me.view["scene"].values()))
        await me.send(word)
    else:
        word, scenes = await me.receive(), list(product(*attributes.values()))
        me.memory["last_word"] = word  # A program is dropped when its round ends, as the guess makes it.
        me.rng.shuffle(scenes)
        best = max(scenes, key=lambda scene: sum(map(str.__eq__, word_for(scene), word)))
        await me.call("guess", **dict(zip(attributes, best, strict=True)))


def _best_rule(words: dict[Scene, str], values: list[tuple[str, ...]], me: Player) -> Rule:
    """The rule that explains the most letters of the known words. No two values share a letter."""
    fits = {}
    for place, attribute in product(range(len(values)), repeat=2):
        seen = Counter((scene[attribute], word[place]) for scene, word in words.items())
        letters, explained = dict[str, str](), 0
        for (value, letter), count in seen.most_common():
            if value not in letters and letter not in letters.values():
                letters[value], explained = letter, explained + count
        unused = me.rng.sample(sorted(set(ascii_lowercase) - set(letters.values())), len(values[attribute]))
        fits[place, attribute] = explained, dict(zip(values[attribute], unused, strict=True)) | letters
    order = max(permutations(range(len(values))), key=lambda each: sum(fits[at][0] for at in enumerate(each)))
    return [(attribute, fits[place, attribute][1]) for place, attribute in enumerate(order)]


PROGRAMS = {"player": player}
