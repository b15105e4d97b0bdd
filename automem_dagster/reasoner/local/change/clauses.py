"""Preparing a memory for the readers of change: its clauses, less whatever is only asked, supposed or padding."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from automem_core.text.grammar import (
    FILLERS,
    NUMBER_WORDS,
    PREPOSITIONS,
    Token,
    clauses,
    expand,
    is_question,
    sentences,
    split_speaker,
    tokens,
)
from automem_core.text.keywords import FUNCTION_WORDS, stem
from automem_core.text.lexicon import any_of, word_set

Words = tuple[Token, ...]
Terms = frozenset[str]

# A memory that reports a change does so early, and only a short one can be closed.
_CHARACTERS_READ = 1200
_ASIDE = re.compile(r"\[[^\[\]]*\]|\s\([^()]*\)")
# "Not just X" affirms X.
_NOT_ONLY = re.compile(any_of("not (?:just|only|merely)"), re.IGNORECASE)
_NO_LONGER = re.compile(any_of("no longer"), re.IGNORECASE)
# These date a statement from a recent change. They are noted, then taken out of the clause.
_FRESH = re.compile(
    any_of(
        """right now, now, nowadays, these days, lately, recently, from now on, going forward, any ?more, any longer,
        instead(?! of), as of today, after all, ^correction, ^update(?=:)"""
    ),
    re.IGNORECASE,
)
_SOFTENER = re.compile(r"(?<!this )(?<!that )(?<!the )(?<!a )\b(?:kind|sort) of\b", re.IGNORECASE)
_PADDING = FILLERS | word_set(
    "currently completely finally officially already absolutely quite pretty even simply genuinely permanently myself "
    "particularly personally"
)
_OPENERS = word_set("and but so then while although though whereas")
# From one of these to the end of its sentence, nothing is said to be so.
_SUPPOSING = re.compile(
    any_of(
        """if, unless, whether, maybe, perhaps, might, (?-i:may), could(?! not), suppose, imagine, wish, considering,
        thinking (?:of|about) \\w+ing, almost, nearly, someday, rumou?r\\w*, pretend\\w*, not (?:true|sure), whenever"""
    ),
    re.IGNORECASE,
)
_EMPTY = FUNCTION_WORDS | PREPOSITIONS | word_set("'s not no all also always still again much more lot own")


class Clash(NamedTuple):
    """Two memories that seem unable to hold together."""

    reason: str
    sure: bool


def surest(clashes: Iterable[Clash | None]) -> Clash | None:
    return max(filter(None, clashes), key=lambda clash: clash.sure, default=None)


@dataclass(frozen=True)
class Clause:
    words: Words
    sentence: int
    fresh: bool
    """Whether it had a word such as "now" or "anymore"."""

    @cached_property
    def plain(self) -> str:
        return " ".join(spelled(self.words))

    def has(self, word: str) -> bool:
        return word in spelled(self.words)


@dataclass(frozen=True)
class Passage:
    writer: Terms
    """Who "I" is: the speaker of a line of dialogue, or nobody in particular."""
    clauses: tuple[Clause, ...]
    length: int
    """In words."""


@lru_cache(maxsize=8192)
def read_passage(text: str) -> Passage:
    speaker, said = split_speaker(text[:_CHARACTERS_READ])
    found = []
    for number, sentence in enumerate(sentences(_ASIDE.sub("", expand(said)))):
        parts = clauses(sentence)
        # "I moved to Oslo, did I tell you?" states something before it asks.
        for part in parts[:-1] if is_question(sentence) else parts:
            if _SUPPOSING.search(part):
                break
            found += [clause for piece in part.split(": ") if (clause := _clause(piece, number)).words]
    return Passage(terms(tokens(speaker or "")), tuple(found), len(text.split()))


def _clause(text: str, sentence: int) -> Clause:
    text, ended = _NO_LONGER.subn("not", _NOT_ONLY.sub("", _SOFTENER.sub("", text)))
    text, dated = _FRESH.subn("", text)
    words = [token for token in tokens(text) if (token.is_word or token.word == "'s") and token.word not in _PADDING]
    while words and words[0].word in _OPENERS:
        del words[0]
    return Clause(tuple(words), sentence, fresh=bool(ended or dated))


def term(token: Token) -> str:
    if token.is_number:
        return NUMBER_WORDS.get(token.word, token.word).replace(",", "")
    return stem(token.lemma)


def terms(words: Iterable[Token]) -> Terms:
    """What a phrase is about, whatever its order and inflection."""
    return frozenset(term(token) for token in words if not is_empty(token))


def stems(listed: str) -> Terms:
    """A word list in the form that `terms` gives."""
    return frozenset(map(term, tokens(listed)))


def is_empty(token: Token) -> bool:
    return token.word in _EMPTY


def spelled(words: Iterable[Token]) -> list[str]:
    return [token.word for token in words]


def quote(words: Iterable[Token]) -> str:
    return " ".join(token.text for token in words).replace(" 's", "'s")
