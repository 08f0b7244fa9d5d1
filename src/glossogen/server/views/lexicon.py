"""The lexicon, with the message in which each token was first used."""

from dataclasses import dataclass

from glossogen.evaluation.metrics.lexicon import Entry, lexicon_of, tokens_of
from glossogen.evaluation.metrics.speech import primary_messages
from glossogen.models.recording import Recording


@dataclass(frozen=True)
class Word:
    entry: Entry
    first_seq: int


def words_of(run: Recording) -> list[Word]:
    """The most used first."""
    first_use = {
        (team, token): sent.seq
        for team, messages in primary_messages(run).items()
        for sent in reversed(messages)
        for token in tokens_of(sent.pristine_text)
    }
    entries = (entry for own in lexicon_of(run).values() for entry in own)
    words = [Word(entry, first_use[entry.team_id, entry.token]) for entry in entries]
    return sorted(words, key=lambda word: -word.entry.messages)
