"""Telling a paraphrase from a look-alike.

Embeddings put "Pump 14 leaks" nearer to "Pump 15 leaks" than to most of its paraphrases. So similarity only ever
rules a pair out; the words decide.
"""

from dataclasses import dataclass
from functools import lru_cache

from automem_core.text.appraisal import appraise
from automem_core.text.grammar import (
    FILLERS,
    NEGATIONS,
    dates,
    is_question,
    names,
    numbers,
    split_speaker,
    tokens,
)
from automem_core.text.keywords import FUNCTION_WORDS, stem
from automem_core.text.lexicon import is_past, lemma, word_set
from automem_core.text.synonyms import plainest
from automem_core.text.wording import fingerprint

# Under these, even texts that pass every test of wording tend to be about different things.
_MERGE_SIMILARITY, _SLOT_SIMILARITY = 0.8, 0.6
# From here up, a word that only one text has is an elaboration, not another fact.
_ELABORATION_SIMILARITY = 0.8

# Words that stress or frame a statement and add nothing to it.
_FRAMING = FILLERS | word_set(
    "always every each ever sure ensure remember forget must need also currently still now quite all make time 's"
)
# Small words that turn a statement into another when one takes another's place.
_CONTRASTS = (
    word_set("on off"),
    word_set("before after during"),
    word_set("to from"),
    word_set("for against"),
    word_set("and or"),
    word_set("he she i we you they"),
    word_set("his her my our your their"),
    word_set("can must may should will"),
)
# A statement with one of these claims something else than the statement without.
_QUALIFIERS = word_set(
    """if unless except only maybe perhaps probably might could would sometimes rarely seldom almost former formerly
    ex stop quit want hope plan try consider off until less more under over"""
)


@dataclass(frozen=True)
class _Gist:
    fixed: tuple[object, ...]
    """What no paraphrase changes: speaker, mood, polarity, tense, numbers, dates, qualifiers and symbols."""
    names: frozenset[str]
    words: frozenset[str]
    terms: tuple[str, ...]
    """The content words in order, each as the stem of its plainest synonym."""
    episodic: bool


def says_the_same(a: str, b: str, similarity: float) -> bool:
    """Whether two texts state one standing fact, so surely that they can be merged for good."""
    if similarity < _MERGE_SIMILARITY:
        return False
    one, other = _gist(a), _gist(b)
    if one.episodic or other.episodic or not one.terms:
        return False
    return fingerprint(a) == fingerprint(b) or (_agree(one, other) and set(one.terms) == set(other.terms))


def interchangeable(a: str, b: str, similarity: float) -> bool:
    """Whether a reader shown one text has no need of the other. Nothing is lost by a mistake but a result slot."""
    if similarity < _SLOT_SIMILARITY:
        return False
    one, other = _gist(a), _gist(b)
    if not (one.terms and other.terms and _agree(one, other)):
        return False
    fewer, more = sorted((set(one.terms), set(other.terms)), key=len)
    # When each has a word that the other lacks, one thing has taken another's place: tea and coffee.
    elaborates = similarity >= _ELABORATION_SIMILARITY and fewer < more and 2 * len(more - fewer) <= len(fewer) + 1
    return fewer == more or elaborates


def _agree(one: _Gist, other: _Gist) -> bool:
    if one.fixed != other.fixed or not (one.names <= other.words and other.names <= one.words):
        return False
    if any((one.words - other.words) & group and (other.words - one.words) & group for group in _CONTRASTS):
        return False
    return _same_roles(one.terms, other.terms)


def _same_roles(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether the shared terms keep their order, but for one run of them moving as a block.

    "Before committing, run pytest" moves a block. "Ana manages Ben" and "Ben manages Ana" swap two around a third.
    """
    first = list(dict.fromkeys(term for term in one if term in other))
    second = list(dict.fromkeys(term for term in other if term in one))
    return any(first[cut:] + first[:cut] == second for cut in range(len(first)))


@lru_cache(maxsize=8192)
def _gist(text: str) -> _Gist:
    speaker, said = split_speaker(text)
    words = plainest([token.word for token in tokens(said) if token.is_word])
    content = [word for word in words if word not in FUNCTION_WORDS and word not in _FRAMING and word not in NEGATIONS]
    fixed = (
        speaker,
        is_question(said),
        sum(word in NEGATIONS for word in words),
        any(word in ("was", "were", "did", "had") for word in words) or any(map(is_past, content[:2])),
        numbers(said),
        dates(said),
        _QUALIFIERS.intersection(map(lemma, words)),
    )
    terms = tuple(stem(lemma(word)) for word in content)
    every_word = frozenset(words) | {token.word for token in tokens(said)}
    return _Gist(fixed, names(said), every_word, terms, appraise(text).episodic)
