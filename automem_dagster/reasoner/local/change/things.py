"""Naming the thing that a taste is for, so that "Bach", "Bach's music" and "music by Bach" are one thing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from automem_core.text.grammar import Token
from automem_core.text.lexicon import is_adjective, is_noun, is_verb, word_set
from automem_dagster.reasoner.local.change.clauses import Words, is_empty, quote, term

# Nouns that only say what sort of thing is meant. Two of different sorts tell "Thai food" from "Thai films".
_SORTS = {
    word: sort
    for sort, words in {
        "reading": "book novel read write literature author writer",
        "viewing": "film movie cinema watch show director actor actress act performance",
        "hearing": "music song album sound listen artist musician",
        "eating": "food cuisine dish eat cook drink",
        "": "work stuff thing style genre story type kind era topic theme idea way lot bit",
    }.items()
    for word in words.split()
}
# After these, a phrase has stopped saying which thing, and says where, when or with whom.
_ENDING = word_set("than because when since with for at in as over after so but if and i we it they")
_BREAKS = word_set("like especially such often every whole something anything sometimes used other")
_LONGEST_PHRASE = 8


@dataclass(frozen=True)
class Thing:
    terms: tuple[str, ...]
    named: bool
    sort: str
    phrase: str
    conjunct: bool
    """Whether it is joined to the thing before by "and"."""
    hedged: bool = False
    """Whether a circumstance follows it: "coffee with milk"."""

    def matches(self, other: "Thing") -> bool:
        # One person may both write and act, while a name of one word may be an adjective.
        is_person = self.named and other.named and len(self.terms) + len(other.terms) > 2
        if self.sort and other.sort and self.sort != other.sort and not is_person:
            return False
        short, long = sorted((self.terms, other.terms), key=len)
        # A surname stands for the full name, and a compound for itself with an adjective; "tea" is not "green tea".
        shortens = (self.named and other.named) or len(short) > 1
        return short == long or (shortens and long[-len(short) :] == short)


def things_in(words: Words, anywhere: bool = False) -> tuple[Thing, ...]:
    """The things that a phrase names, up to where it turns to circumstances, or anywhere in it."""
    sorts = (_SORTS.get(token.lemma) for token in words[:_LONGEST_PHRASE] if not _is_name(token))
    sort = next(filter(None, sorts), "")
    things: list[Thing] = []
    end = 0
    for start, run in _runs(words):
        between = [token.word for token in words[end:start]]
        conjunct = bool(things) and between in (["and"], ["or"]) and not _is_only_verb(run[0].word)
        if things and not anywhere and not conjunct and not _ENDING.isdisjoint(between):
            return (*things[:-1], replace(things[-1], hedged=True))
        things.append(Thing(tuple(map(_term, run)), _is_name(run[-1]), sort, quote(run), conjunct))
        end = start + len(run)
    return tuple(things)


def _runs(words: Words) -> Iterator[tuple[int, Words]]:
    """Unbroken runs of names, or of other content words, each with where it starts."""
    start = 0
    for kind, group in groupby(_kinds(words)):
        length = len(list(group))
        if kind:
            yield start, words[start : start + length]
        start += length


def _kinds(words: Words) -> Iterator[str | None]:
    for i, token in enumerate(words):
        if _is_name(token) or _is_within_name(words, i):
            yield "name"
        else:
            yield None if is_empty(token) or token.word in _BREAKS or token.lemma in _SORTS else "common"


def _is_within_name(words: Words, at: int) -> bool:
    """The small words of "Bank of England" and "Lord of the Rings"."""
    before, after = (
        next((token for token in side if token.word not in ("of", "the")), None)
        for side in (reversed(words[:at]), words[at:])
    )
    return words[at].word in ("of", "the") and bool(before and after and _is_name(before) and _is_name(after))


def _is_only_verb(word: str) -> bool:
    return is_verb(word) and not (is_noun(word) or is_adjective(word))


def _is_name(token: Token) -> bool:
    return token.text[0].isupper() and not is_empty(token)


def _term(token: Token) -> str:
    """The 1960s are the 60s."""
    is_decade = len(token.word) == 5 and token.word.startswith("19") and token.word.endswith("0s")
    return token.word[2:] if is_decade else term(token)
