"""Finding the words of a submission that a rules judge ignores, though they may change its meaning."""

from glossogen.authoring.grammar import inflections, split_words, word_set
from glossogen.authoring.reading import Vocabulary

# `Vocabulary.read` either understands these words, or can safely ignore them.
_PLAIN = word_set("""an the its it this that these those my we you our your their them they
    am is are was were be been being do does did has have had
    and or but so then next first second third finally lastly now after afterwards before while until
    not no never without please step
    at by for from in into of on onto to with use uses used using""")


def unknown_words(vocabulary: Vocabulary, text: str, given: str = "") -> list[str]:
    """The words of `text` that are neither in the vocabulary nor in `given`, the text of the right answer."""
    read = {place for each in vocabulary.read(text).mentions for place in range(each.start, each.end)}
    known = _PLAIN | {form for word in split_words(given.casefold()) for form in (word, *inflections(word))}
    words = (word.casefold() for place, word in enumerate(split_words(text)) if place not in read)
    # A single letter is a label, which the judge compares with the right one.
    return [word for word in words if word.isalpha() and len(word) > 1 and word not in known]
