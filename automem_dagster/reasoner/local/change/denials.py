"""Ending a claim outright: by saying its opposite, or by giving up what it names."""

from typing import NamedTuple

from automem_dagster.reasoner.local.change import words as known
from automem_dagster.reasoner.local.change.claims import Claim
from automem_dagster.reasoner.local.change.clauses import Clash, Terms, Words, quote, spelled, terms
from automem_dagster.reasoner.local.change.events import Departure
from automem_dagster.reasoner.local.change.values import about, kind_of, value_of

_WORDS_QUOTED = 10
# "Drives an old blue Honda" is about a Honda. With more words around it, the thing may be only mentioned.
_MOST_MODIFIERS = 2


class _State(NamedTuple):
    scale: int
    scope: Terms
    holds: bool


def denial(old: Claim, new: Claim) -> Clash | None:
    """Whether one of two claims about a subject says the opposite of the other."""
    reason = f'The newer memory says the opposite: "{quote(new.clause.words[:_WORDS_QUOTED])}".'
    before, after = _state(old), _state(new)
    if before and after:
        return Clash(reason, sure=True) if after == before._replace(holds=not before.holds) else None
    if old.negated == new.negated or not _are_comparable(old, new):
        return None

    denying, affirming = (old, new) if old.negated else (new, old)
    denied, affirmed = _claimed(denying), _claimed(affirming)
    if denying.phrases and not denied:
        return None  # "does not use it" could deny anything
    if denied == affirmed:
        return Clash(reason, sure=True)
    # To deny a thing denies every narrower thing: "drinks no coffee" and "drinks coffee at breakfast".
    main = about(value_of(next(iter(affirming.phrases.values()), ())))
    if denied < affirmed and (denied >= main or (new.fresh and new.negated)):
        return Clash(reason, sure=not old.lists_several if new.negated else new.fresh)
    return None


def _are_comparable(old: Claim, new: Claim) -> bool:
    if old.verb in known.OPINING or "into" in old.phrases or "into" in new.phrases:
        return False
    if old.clause.has("can") and not new.clause.has("can") and not new.fresh:
        return False  # one can swim and not do so
    return old.verb == new.verb or bool(old.slot and new.slot and old.slot.name == new.slot.name)


def _claimed(claim: Claim) -> Terms:
    """What the claim's phrases are about, leaving out the date of a change."""
    values = (value_of(phrase) for phrase in claim.phrases.values())
    return frozenset().union(*(about(value) for value in values if not (claim.fresh and kind_of(value) == "date")))


def _state(claim: Claim) -> _State | None:
    """For "is off", "is disabled" and the like."""
    if not (claim.verb in ("be", "work", "pass", "fail") or claim.passive):
        return None
    words = tuple(token for token in claim.clause.words if token not in claim.subject_words)
    for i, token in enumerate(words):
        if token.word in known.STATES and not _is_preposition(words[i:]):
            scale, side = known.STATES[token.word]
            return _State(scale, about(words[i + 1 :]), holds=side != claim.negated)
    return None


def _is_preposition(words: Words) -> bool:
    """Tell "on Monday" from "on" and "on for staging"."""
    first, *rest = spelled(words)
    return (
        first in ("on", "off", "up", "down") and bool(rest) and rest[0] not in ("for", "in", "on", "by", "at", "again")
    )


def leaving(old: Claim, gone: Departure) -> Clash | None:
    """Whether the old claim rests on something that has been given up."""
    thing = about(gone.thing)
    if not thing or not _depends_on_use(old, gone) or not _covers(gone, old):
        return None
    if gone.successor and gone.successor <= old.said:
        return None  # it already tells of what came after
    values = [about(value_of(phrase)) for phrase in old.phrases.values()]
    is_the_act = gone.verb in known.STOPPING and [token.lemma for token in gone.thing] == [old.verb]
    if not (is_the_act or any(thing <= value for value in values)):
        return None
    # "Uses Redis for caching" outlasts giving up Redis for queues; "uses Redis" may.
    is_specific = len(values) > 1 or (old.subject != gone.subject and not old.is_personal)
    if is_specific and not gone.scope <= old.subject | old.said:
        return None
    is_central = is_the_act or any(thing <= value and len(value - thing) <= _MOST_MODIFIERS for value in values[:2])
    sure = is_central and not old.lists_several and (is_specific or not gone.scope)
    return Clash(f'The newer memory gives up "{quote(gone.thing)}".', sure)


def _depends_on_use(old: Claim, gone: Departure) -> bool:
    if old.negated or old.verb in known.LASTING:
        return False
    if old.slot and old.slot.name in ("home", "employer") and old.is_personal:
        return gone.verb in known.DEPARTING  # one can work at Google and stop using it
    direct = old.phrases.get("", ())
    return not (old.verb == "be" and kind_of(direct) == "quality" and len(old.phrases) > 1)  # "is allergic to"


def _covers(gone: Departure, old: Claim) -> bool:
    """Whether the one who gave it up is the old claim's subject, or the whole of which that is a part."""
    if gone.subject == old.subject:
        return True
    if old.is_personal:
        return not old.subject and gone.subject <= old.said
    if gone.subject:
        return gone.subject <= old.subject | old.said
    return "'s" not in spelled(old.subject_words) and not terms(old.subject_words) & known.PEOPLE
