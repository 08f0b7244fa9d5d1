"""The `robust` team's repetition code, which wraps whatever code a scenario's programs use."""

from collections import Counter
from collections.abc import Sequence

from glossogen.authoring.knobs import BaseKnobs


def recover(text: str, copies: int, knobs: BaseKnobs) -> str:
    """The message that was written out `copies` times, by a vote at each place.

    A text of any other length is not from a robust program, and is returned as it is.
    """
    length, left_over = divmod(len(text), copies)
    if left_over:
        return text
    return "".join(_vote(text[place::length], knobs) for place in range(length))


def _vote(heard: Sequence[str], knobs: BaseKnobs) -> str:
    votes = Counter(heard)
    if knobs.noise_replacement_mode == "mask":
        votes["_"] = 0
    elif knobs.message_alphabet == "any":
        # This noise makes only letters, so any other character is the one that was sent.
        return max(votes, key=lambda character: (not character.isalpha(), votes[character]))
    return max(votes, key=votes.__getitem__)
