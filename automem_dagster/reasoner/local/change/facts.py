"""Facts: whether a newer memory ends a claim of an older one, and whether that claim was all the older one said."""

from collections.abc import Iterator
from functools import lru_cache

from automem_core.text.cues import KEY_FACT
from automem_dagster.reasoner.local.change import words as known
from automem_dagster.reasoner.local.change.claims import Claim, read_claims
from automem_dagster.reasoner.local.change.clauses import Clash, quote, read_passage, surest
from automem_dagster.reasoner.local.change.denials import denial, leaving
from automem_dagster.reasoner.local.change.events import Departure, departure, standing
from automem_dagster.reasoner.local.change.rivals import new_value
from automem_dagster.reasoner.local.change.values import kind_of

# In words. A longer note says more than the one claim that ended; chat dwells for longer on one taste or goal.
_LONGEST_NOTE, _LONGEST_CHAT = 40, 100
# A long note is worth a conflict only with a memory on much the same matter.
_SAME_MATTER = 0.6


def clash(older: str, newer: str, similarity: float) -> Clash | None:
    is_long = read_passage(older).length > _LONGEST_NOTE
    if is_long and similarity < _SAME_MATTER:
        return None
    endings = [(old, surest(_endings(old, newer, similarity))) for old in _held_by(older)]
    if not (best := surest(ending for _, ending in endings)):
        return None
    ended = [old for old, ending in endings if ending]
    outlives = any(_is_separate(old, ended) for old, ending in endings if not ending) or _tells_a_story(older)
    return Clash(best.reason, best.sure and not outlives and not is_long)


def says_more(text: str) -> bool:
    """Whether a memory about a taste or a target holds some other fact, which closing it would lose."""
    passage = read_passage(text)
    return (
        passage.length > _LONGEST_CHAT
        or any((claim.slot and claim.slot.name != "value") or _is_occupation(claim) for claim in _held_by(text))
        or any(KEY_FACT.search(clause.plain) for clause in passage.clauses)
    )


def dropped(text: str) -> Iterator[str]:
    """Phrases near to whatever facts this text may end."""
    for gone in _departures(text):
        yield quote((*gone.subject_words, *gone.thing))
    for claim in _held_by(text):
        if claim.fresh and claim.slot:
            yield f"{quote(claim.subject_words)} {claim.verb} {claim.slot.opener}".strip()


@lru_cache(maxsize=8192)
def _held_by(text: str) -> tuple[Claim, ...]:
    """What a memory says is so at present."""
    return tuple(state for claim in read_claims(text) if (state := standing(claim)) and state.has_subject)


@lru_cache(maxsize=8192)
def _departures(text: str) -> tuple[Departure, ...]:
    return tuple(gone for claim in read_claims(text) if claim.has_subject and (gone := departure(claim)))


def _endings(old: Claim, newer: str, similarity: float) -> Iterator[Clash | None]:
    for gone in _departures(newer):
        yield leaving(old, gone)
    for new in _held_by(newer):
        if old.subject == new.subject:
            yield denial(old, new) or new_value(old, new, similarity)


def _is_separate(claim: Claim, ended: list[Claim]) -> bool:
    """Whether a claim is a fact of its own, rather than a remark on those that ended."""
    is_verdict = claim.verb == "be" and list(claim.phrases) == [""] and kind_of(claim.phrases[""]) == "quality"
    is_remark = (claim.negated and claim.fresh) or (is_verdict and not claim.is_personal)
    return not is_remark and not any(claim.said <= other.said | other.subject for other in ended)


def _tells_a_story(text: str) -> bool:
    """Whether it also records an event that is no change of state. Such a record stays true."""
    events = (claim for claim in read_claims(text) if claim.past and claim.has_subject and claim.said)
    return any(not standing(event) and not departure(event) for event in events)


def _is_occupation(claim: Claim) -> bool:
    """Whether someone is said to do a definite thing at some place or time: "I teach maths at a night school"."""
    placed = ("at" in claim.phrases or "on" in claim.phrases) and "to" not in claim.phrases
    definite = claim.verb not in known.OPINING and claim.verb not in known.LIGHT and not claim.negated
    return placed and definite and claim.is_personal and bool(claim.subject_words)
