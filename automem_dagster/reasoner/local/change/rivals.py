"""Ending a claim with a new value for the same thing of the same subject.

The hard part is to know whether there is room for both values: one lives in one town, but speaks many languages.
"""

from collections.abc import Iterator
from enum import Enum, auto

from automem_core.text.lexicon import is_known
from automem_dagster.reasoner.local.change import words as known
from automem_dagster.reasoner.local.change.claims import Claim, Slot
from automem_dagster.reasoner.local.change.clauses import Clash, Terms, Words, is_empty, quote, spelled, terms
from automem_dagster.reasoner.local.change.events import BECAME, MOVED
from automem_dagster.reasoner.local.change.values import about, differ, is_country, is_place, kind_of, unit_of, value_of

# "Now uses Emacs" ends "uses Vim" but not "uses Slack". Only the embedding knows which things are of a kind.
_OF_A_KIND, _PERHAPS_OF_A_KIND = 0.7, 0.6
# Under this, "moved to X" is not about where someone lives: X is a platform or a team.
_A_MOVE_OF_HOME = 0.4


class _Room(Enum):
    FOR_ONE = auto()
    UNSURE = auto()
    FOR_BOTH = auto()


_Rivalry = tuple[Words, Words, _Room]


def new_value(old: Claim, new: Claim, similarity: float) -> Clash | None:
    if old.negated or new.negated or not known.ALSO.isdisjoint(spelled(new.clause.words)):
        return None
    if old.verb == new.verb == "prefer" and _ranking(old) and _ranking(old)[::-1] == _ranking(new):
        return Clash("The preference is now the other way round.", sure=True)
    for before, after, room in _rivals(old, new, similarity):
        if room is not _Room.FOR_BOTH and differ(before, after):
            sure = room is _Room.FOR_ONE and not old.lists_several
            return Clash(f'"{quote(after)}" takes the place of "{quote(before)}".', sure)
    return None


def _ranking(claim: Claim) -> tuple[Terms, ...]:
    loser = claim.phrases.get("to") or claim.phrases.get("over")
    return (about(claim.phrases.get("", ())), about(loser)) if loser else ()


def _rivals(old: Claim, new: Claim, similarity: float) -> Iterator[_Rivalry]:
    if old.slot and new.slot and old.slot.name == new.slot.name:
        yield old.slot.value, new.slot.value, _room_in_slot(old.slot, new.slot, new, similarity)
    elif new.verb in (MOVED, BECAME):
        after = new.phrases[""]
        for opener, phrase in old.phrases.items():
            yield value_of(phrase), after, _room_after_change(old, opener, value_of(phrase), new, similarity)
    elif old.verb in (MOVED, BECAME):
        # The later statement need not repeat the verb: "moved to Fly", then "now runs on Render".
        before = old.phrases[""]
        opener, phrase = next(iter(new.phrases.items()), ("", ()))
        if _is_changed_by(old.verb, new, opener) and kind_of(before) == kind_of(value_of(phrase)):
            yield before, value_of(phrase), _Room.FOR_ONE if new.fresh or new.slot or not opener else _Room.UNSURE
    elif old.verb == new.verb and old.phrases.keys() == new.phrases.keys():
        changed = [opener for opener, phrase in old.phrases.items() if about(phrase) != about(new.phrases[opener])]
        if len(changed) == 1:
            before, after = value_of(old.phrases[changed[0]]), value_of(new.phrases[changed[0]])
            yield before, after, _room_in_parallel(new, changed[0], before, after, similarity)


def _one_if(condition: object, otherwise: _Room = _Room.FOR_BOTH) -> _Room:
    return _Room.FOR_ONE if condition else otherwise


def _by_likeness(similarity: float) -> _Room:
    return _one_if(similarity >= _OF_A_KIND, _Room.UNSURE if similarity >= _PERHAPS_OF_A_KIND else _Room.FOR_BOTH)


def _room_in_slot(old: Slot, slot: Slot, new: Claim, similarity: float) -> _Room:
    """Both claims fill one slot, such as a home or an employer."""
    kind = kind_of(slot.value)
    if slot.name in ("value", "job"):
        return _Room.FOR_ONE
    if not kind or kind != kind_of(old.value) or (new.subject & known.OCCURRENCES and not new.fresh):
        return _Room.FOR_BOTH
    if slot.name == "home" and similarity < _A_MOVE_OF_HOME and not is_place(slot.value):
        return _Room.FOR_BOTH
    if slot.name == "home" and is_country(old.value) != is_country(slot.value):
        # The town may lie in the country, unless the move was to the country.
        return _one_if(is_country(slot.value), _Room.UNSURE) if new.fresh else _Room.FOR_BOTH
    # "Lives in Austin" and "lives on Elm Street" are one home, told more or less exactly.
    return _one_if(new.fresh or (kind != "thing" and (old.opener == slot.opener or slot.name == "host")))


def _room_after_change(old: Claim, opener: str, before: Words, new: Claim, similarity: float) -> _Room:
    """The newer claim is "changed to Y", which names neither the old value nor what it was a value of."""
    after = new.phrases[""]
    scope = new.said - terms(after)
    kind = kind_of(before)
    alike = kind == kind_of(after) or (_is_attribute(old) and _are_nouns(before, after))
    if not kind or not alike or old.verb in known.ADDITIVE or not scope <= old.said:
        return _Room.FOR_BOTH
    if _is_changed_by(new.verb, old, opener) and (not old.is_personal or (old.subject and kind in ("date", "time"))):
        return _Room.FOR_ONE
    if old.slot or old.passive or old.verb == "be":
        return _one_if(about(before) & about(after) and kind == "name")  # a new version of the same thing
    return _one_if(scope or about(before) & about(after), _by_likeness(similarity))


def _is_changed_by(change: str, claim: Claim, opener: str) -> bool:
    """Whether a phrase of the claim is what a move, or another kind of change, would change."""
    if claim.verb in ("be", MOVED, BECAME) and not opener:
        return True
    if kind_of(claim.phrases.get(opener, ())) in ("date", "time"):
        return claim.verb in known.PLACING
    if change == MOVED:
        return claim.verb in known.PLACING and opener in ("in", "on", "at", "to")
    return bool(claim.slot and claim.slot.name in ("value", "price", "port"))


def _room_in_parallel(new: Claim, opener: str, before: Words, after: Words, similarity: float) -> _Room:
    """The two claims are built alike, and differ in one phrase."""
    kind = kind_of(after)
    if _is_reading(new) or (new.subject & known.PEOPLE and kind == "figure" and not new.fresh):
        return _Room.FOR_BOTH
    if kind != kind_of(before):
        return _one_if(_is_attribute(new) and not opener and _are_nouns(before, after) and not _is_a_description(new))
    if kind == "figure":
        return _one_if(_is_new_figure(new, before, after))
    if new.verb in known.ADDITIVE:
        return _Room.FOR_BOTH
    if kind in ("date", "time"):
        return _room_in_calendar(new, kind)
    if opener != next(iter(new.phrases)) and not new.fresh:
        return _Room.FOR_BOTH  # "uses Redis for caching" and "uses Redis for queues"
    if new.verb == "be":
        return _room_after_be(new, opener, kind)
    if new.verb == "prefer" and about(before) ^ about(after) in known.OPPOSITES:
        return _Room.FOR_ONE
    has_purpose = len(new.phrases) > 1
    if new.fresh:
        return _one_if(has_purpose or (opener and not new.is_personal and kind == "name"), _by_likeness(similarity))
    return _Room.UNSURE if has_purpose and kind == "name" and new.verb in known.USING else _Room.FOR_BOTH


def _room_in_calendar(new: Claim, kind: str) -> _Room:
    """Two dates may be two occasions, but a deadline or a time of day is one."""
    if new.fresh or _is_attribute(new) or "due" in new.said:
        return _Room.FOR_ONE
    if new.is_personal or _names_a_state(new):
        return _Room.FOR_BOTH
    return _one_if(kind == "time" and new.verb == "be", _Room.UNSURE)


def _room_after_be(new: Claim, opener: str, kind: str | None) -> _Room:
    if _is_attribute(new) and not opener and not _is_a_description(new):
        return _one_if(kind != "quality" or new.fresh or _is_singled_out(new) or _head(new) & known.QUALITIES)
    if new.is_personal:
        return _Room.FOR_BOTH
    if opener in ("in", "at", "on"):
        return _one_if(new.fresh, _Room.UNSURE)
    return _one_if(kind == "name" and not opener)


def _is_new_figure(new: Claim, before: Words, after: Words) -> bool:
    if unit_of(before) != unit_of(after):
        return _is_attribute(new) and unit_of(before) | unit_of(after) <= known.CONVERTIBLE_UNITS
    if _is_attribute(new):
        return True
    # After a noun a number is usually a label ("maintains pump 14"), and so is a bare one ("returns 404").
    first = next(token for token in after if not is_empty(token))
    follows_noun = not first.is_number and is_known(first.word) and not terms([first]) & known.ATTRIBUTES
    is_label = follows_noun or (not unit_of(after) and new.verb != "be")
    is_errand = new.order and new.verb not in known.USING
    return new.fresh or not (is_label or is_errand)


def _is_reading(claim: Claim) -> bool:
    """Whether each value belongs to its own moment, as a weight or a bill does, unlike a limit on either."""
    measured = claim.subject & known.OCCURRENCES or claim.verb in ("weigh", "spend", "measure")
    return bool(measured) and not _head(claim) & (known.ATTRIBUTES - known.MEASURED_AS)


def _is_attribute(claim: Claim) -> bool:
    """Whether the subject has one value at a time."""
    return claim.verb in ("be", BECAME, MOVED) and bool(_head(claim) & known.ATTRIBUTES or _is_singled_out(claim))


def _is_a_description(claim: Claim) -> bool:
    """Whether it says what its subject is like rather than which it is: "my manager is a runner"."""
    return spelled(claim.phrases.get("", ())[:1]) in (["a"], ["an"]) and not _is_singled_out(claim)


def _is_singled_out(claim: Claim) -> bool:
    subject = spelled(claim.subject_words)
    return not known.SINGLING_OUT.isdisjoint(subject) and "one" not in subject


def _names_a_state(claim: Claim) -> bool:
    return not known.STATES.keys().isdisjoint(spelled(claim.phrases.get("", ())))


def _head(claim: Claim) -> Terms:
    """The noun that the subject is: "manager" in "the package manager of the frontend"."""
    words = claim.subject_words
    ends = (i for i, token in enumerate(words) if i > 1 and token.word in ("of", "for", "in", "on", "at"))
    end = next(ends, len(words))
    return terms(words[end - 1 : end])


def _are_nouns(one: Words, other: Words) -> bool:
    return {kind_of(one), kind_of(other)} <= {"name", "thing"}
