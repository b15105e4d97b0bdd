"""A taste that may have lapsed: the newer memory turns from something that the older one speaks of.

This asks less of the older memory than `tastes` does, so all that it ever finds is a conflict.
"""

from functools import lru_cache

from automem_core.text.appraisal import appraise
from automem_core.text.grammar import tokens
from automem_core.text.lexicon import is_gerund
from automem_dagster.reasoner.local.change.clauses import Clash, Terms, read_passage
from automem_dagster.reasoner.local.change.tastes import read_tastes
from automem_dagster.reasoner.local.change.things import Thing, things_in


def clash(older: str, newer: str) -> Clash | None:
    for owner, thing, liked in _left_behind(newer):
        already_over = any(_core(other) <= _core(thing) and was == liked for _, other, was in _left_behind(older))
        if owner in _owners(older) and _core(thing) <= _mentioned(older) and not already_over:
            return Clash(f'The {"liking for" if liked else "dislike of"} "{thing.phrase}" may be over.', sure=False)
    return None


@lru_cache(maxsize=8192)
def _left_behind(text: str) -> tuple[tuple[Terms, Thing, bool], ...]:
    """Whose taste, for what, and whether it was a liking: those called former, and those that a new one outdoes."""
    tastes = read_tastes(text)
    found = [(taste.owner, taste.things[0], taste.liked) for taste in tastes if taste.former and not taste.implied]
    for clause in read_passage(text).clauses if tastes and any(taste.fresh for taste in tastes) else ():
        words = [token.word for token in clause.words]
        if "than" in words and "more" in words[: words.index("than")]:
            outdone = things_in(clause.words[words.index("than") + 1 :])
            found += [(tastes[0].owner, thing, True) for thing in outdone[:1]]
    return tuple(found)


def _core(thing: Thing) -> frozenset[str]:
    """A taste for visiting springs is a taste for springs."""
    doing = len(thing.terms) > 1 and not thing.named and is_gerund(tokens(thing.phrase)[0].word)
    return frozenset(thing.terms[doing:])


@lru_cache(maxsize=8192)
def _owners(text: str) -> frozenset[Terms]:
    """Whose tastes it tells of. One that cannot be parsed but reads as a preference is its writer's."""
    owners = frozenset(taste.owner for taste in read_tastes(text))
    if not owners and any(token.word == "i" for token in tokens(text)) and appraise(text).type == "Preference":
        return frozenset([read_passage(text).writer])
    return owners


@lru_cache(maxsize=8192)
def _mentioned(text: str) -> frozenset[str]:
    things = (thing for clause in read_passage(text).clauses for thing in things_in(clause.words, anywhere=True))
    return frozenset(term for thing in things for term in thing.terms)
