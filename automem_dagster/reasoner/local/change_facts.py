"""The ways in which one claim ends another: it denies it, leaves what it names, or gives it a new value."""

from collections.abc import Iterator
from functools import lru_cache

from automem_core.text.cues import KEY_FACT, ONE_OCCASION
from automem_core.text.grammar import Token
from automem_core.text.lexicon import is_known
from automem_dagster.reasoner.local import change_words as known
from automem_dagster.reasoner.local.change_claims import Claim, read_claims
from automem_dagster.reasoner.local.change_clauses import Clash, Terms, Words, quote, read_passage, terms
from automem_dagster.reasoner.local.change_events import Departure, departure, standing
from automem_dagster.reasoner.local.change_values import about, differ, is_country, kind_of, unit_of, value_of

# "Now uses Emacs" ends "uses Vim" but not "uses Slack". Only the embedding knows which things are of a kind.
_OF_A_KIND, _PERHAPS_OF_A_KIND = 0.7, 0.6
# A note longer than this, in words, says more than the one claim that ended.
_LONGEST_CLOSED = 40
# Chat dwells on one taste or goal for a few sentences.
_LONGEST_CHAT = 100
_ALSO = frozenset({"also", "too", "another", "second", "both", "additionally"})


def clash(older: str, newer: str, similarity: float) -> Clash | None:
    held, news = held_by(older), read_claims(newer)
    if read_passage(older).length > _LONGEST_CLOSED and similarity < _PERHAPS_OF_A_KIND:
        return None
    endings = [(old, _ending(old, news, held_by(newer), similarity)) for old in held]
    found = [ending for _, ending in endings if ending]
    if not found:
        return None
    best = max(found, key=lambda ending: ending.sure)
    ended = [old for old, ending in endings if ending]
    outlives = any(_is_separate(old, ended) for old, ending in endings if not ending)
    return best._replace(sure=best.sure and not outlives and read_passage(older).length <= _LONGEST_CLOSED)


def says_more(text: str) -> bool:
    """Whether a memory about a taste or a target holds some other fact, which closing it would lose."""
    passage = read_passage(text)
    return (
        passage.length > _LONGEST_CHAT
        or any(_slot(claim) and (claim.subject_words or not claim.order) for claim in held_by(text))
        or any(KEY_FACT.search(clause.plain) for clause in passage.clauses)
    )


def dropped(text: str) -> Iterator[str]:
    """Phrases near to whatever this text may end."""
    for claim in read_claims(text):
        if gone := departure(claim):
            yield f"{quote(claim.subject_words)} {quote(gone.thing)}".strip()
    for claim in held_by(text):
        if claim.fresh and claim.subject and (slot := _slot(claim)):
            yield f"{quote(claim.subject_words)} {claim.verb} {slot[0]}"


@lru_cache(maxsize=8192)
def held_by(text: str) -> tuple[Claim, ...]:
    """What a memory says is so at present."""
    states = (standing(claim) for claim in read_claims(text))
    return tuple(claim for claim in states if claim and "?" not in claim.subject)


def _ending(old: Claim, news: tuple[Claim, ...], states: tuple[Claim, ...], similarity: float) -> Clash | None:
    found = [_leaves(old, gone) for new in news if (gone := departure(new))]
    for new in states:
        if old.subject == new.subject:
            found.append(_reverses(old, new) or _revalues(old, new, similarity))
    return max(filter(None, found), key=lambda ending: ending.sure, default=None)


def _is_separate(claim: Claim, ended: list[Claim]) -> bool:
    """Whether a claim is a fact of its own, rather than a remark on those that ended."""
    remark = claim.negated and claim.fresh or not claim.said or (claim.verb == "be" and _is_opinion(claim))
    return not remark and not any(claim.said <= other.said | other.subject for other in ended)


def _is_opinion(claim: Claim) -> bool:
    return list(claim.phrases) == [""] and kind_of(claim.phrases[""]) == "quality" and not claim.is_personal


# Denial


def _reverses(old: Claim, new: Claim) -> Clash | None:
    reason = f'The newer memory says the opposite: "{quote(new.clause.words[:10])}".'
    before, after = _state(old), _state(new)
    if before and after:
        return Clash(reason, sure=True) if before[0] == after[0] and before[1] != after[1] else None
    if old.negated == new.negated or not _same_verb(old, new) or old.verb in known.OPINING or "into" in old.phrases:
        return None
    denied, affirmed = (old, new) if old.negated else (new, old)
    denied_terms, affirmed_terms = _claimed(denied), _claimed(affirmed)
    if denied.phrases and not denied_terms:
        return None  # "does not use it" could deny anything
    if denied_terms == affirmed_terms:
        return Clash(reason, sure=True)
    # To deny a thing denies every narrower thing: "drinks no coffee" and "drinks coffee at breakfast".
    main = about(value_of(next(iter(affirmed.phrases.values()), ())))
    if denied_terms < affirmed_terms and (denied_terms >= main or (new.fresh and new.negated)):
        return Clash(reason, sure=new.negated and not _lists_several(old) or new.fresh and not new.negated)
    return None


def _claimed(claim: Claim) -> Terms:
    phrases = claim.phrases.items()
    timeless = (value_of(phrase) for opener, phrase in phrases if not (claim.fresh and kind_of(phrase) == "date"))
    return frozenset().union(*map(about, timeless))


def _state(claim: Claim) -> tuple[tuple[int, Terms], bool] | None:
    """For "is off", "is disabled" and the like: the scale and where it applies, then which end of it."""
    words = [token for token in claim.clause.words if token not in claim.subject_words]
    if claim.verb == "be" or claim.passive or claim.verb in ("work", "pass", "fail"):
        for i, token in enumerate(words):
            following = words[i + 1 :]
            is_preposition = token.word in ("on", "off", "up", "down") and following and not _opens_phrase(following)
            if token.word in known.STATES and not is_preposition:
                scale, side = known.STATES[token.word]
                return (scale, about(tuple(following))), side != claim.negated
    return None


def _opens_phrase(words: list[Token]) -> bool:
    return words[0].word in ("for", "in", "on", "by", "again", "at")


def _same_verb(old: Claim, new: Claim) -> bool:
    slots = _slot(old), _slot(new)
    return old.verb == new.verb or bool(slots[0] and slots[1] and slots[0][0] == slots[1][0])


def _lists_several(claim: Claim) -> bool:
    return any(token.word in ("and", "or") for phrase in claim.phrases.values() for token in phrase)


# Leaving


def _leaves(old: Claim, gone: Departure) -> Clash | None:
    thing = about(gone.thing)
    if old.negated or old.verb in known.LASTING or not thing:
        return None
    values = [about(value_of(phrase)) for phrase in old.phrases.values()]
    is_action = old.verb in {token.lemma for token in gone.thing} and len(thing) == 1
    if not (is_action or any(thing <= value for value in values)) or (gone.successor & old.said):
        return None
    if old.verb == "be" and kind_of(old.phrases.get("", ())) == "quality":
        return None  # "is allergic to X" is no use of X
    scoped = len(values) > 1 or (old.subject != gone.subject and not old.is_personal)
    if not _covers(gone, old) or (scoped and not gone.scope <= old.subject | old.said):
        return None
    whole = is_action or any(thing <= value and len(value - thing) <= 2 for value in values[:2])
    sure = whole and not _lists_several(old) and (scoped or not gone.scope)
    return Clash(f'The newer memory gives up "{quote(gone.thing)}".', sure)


def _covers(gone: Departure, old: Claim) -> bool:
    """Whether the one who left is the old claim's subject, or the whole of which that is a part."""
    if gone.subject == old.subject:
        return True
    if old.is_personal:
        return not old.subject and not gone.personal and gone.subject <= old.said
    owned = any(token.word == "'s" for token in old.subject_words)
    return gone.subject <= old.subject | old.said if gone.subject else not owned


# A new value


def _revalues(old: Claim, new: Claim, similarity: float) -> Clash | None:
    if old.negated or new.negated or not _ALSO.isdisjoint(token.word for token in new.clause.words):
        return None
    for before, after, sure in _rivals(old, new, similarity):
        if differ(before, after):
            return Clash(f'"{quote(after)}" takes the place of "{quote(before)}".', sure and not _lists_several(old))
    return None


def _rivals(old: Claim, new: Claim, similarity: float) -> Iterator[tuple[Words, Words, bool]]:
    """Pairs of values that compete for one place, and whether that is sure."""
    old_slot, new_slot = _slot(old), _slot(new)
    if old_slot and new_slot and old_slot[0] == new_slot[0]:
        yield from _slot_rivals(old_slot[1], new_slot[1], new)
    elif new.verb == "become":
        yield from _successor_rivals(old, new, similarity)
    elif old.verb == new.verb or (old.verb == "become" and new.verb in known.PLACING):
        yield from _parallel_rivals(old, new, similarity)


def _slot(claim: Claim) -> tuple[str, Words] | None:
    for opener, phrase in claim.phrases.items():
        if slot := known.SLOTS.get((claim.verb, opener)):
            return (slot, value_of(phrase)) if claim.passive or slot != "name" or opener else None
    return None


def _slot_rivals(before: Words, after: Words, new: Claim) -> Iterator[tuple[Words, Words, bool]]:
    if not kind_of(before) or kind_of(before) != kind_of(after):
        return
    if is_country(before) != is_country(after):
        # A town may lie in the country named, unless the move was to the country.
        if new.fresh:
            yield before, after, is_country(after)
    elif kind_of(before) != "thing" or new.fresh or "as" in new.phrases:
        yield before, after, True


def _successor_rivals(old: Claim, new: Claim, similarity: float) -> Iterator[tuple[Words, Words, bool]]:
    """After "changed to Y", which names neither the old value nor what it was a value of."""
    after = new.phrases[""]
    if old.verb in known.ADDITIVE or _scope(new, "") - old.said:
        return
    for opener, phrase in old.phrases.items():
        before = value_of(phrase)
        is_attribute = bool(old.subject & known.ATTRIBUTES) and old.verb in ("be", "become")
        if kind_of(before) and (kind_of(before) == kind_of(after) or (is_attribute and _both_nouns(before, after))):
            placed = not old.is_personal and (opener or old.verb in ("be", "become") or _slot(old))
            slot = _slot(old)
            if placed or _scope(new, "") or (similarity >= _PERHAPS_OF_A_KIND and not slot and old.verb != "be"):
                yield before, after, bool(placed or _scope(new, "")) or similarity >= _OF_A_KIND


def _parallel_rivals(old: Claim, new: Claim, similarity: float) -> Iterator[tuple[Words, Words, bool]]:
    """Two claims built alike that differ in one phrase."""
    if old.verb == "become":
        pairs = [(opener, old.phrases[""], phrase) for opener, phrase in new.phrases.items()][:1]
    elif old.phrases.keys() == new.phrases.keys():
        pairs = [(opener, phrase, new.phrases[opener]) for opener, phrase in old.phrases.items()]
    else:
        return
    changed = [(opener, value_of(a), value_of(b)) for opener, a, b in pairs if about(a) != about(b)]
    if len(changed) == 1 and not ONE_OCCASION.search(old.clause.plain):
        opener, before, after = changed[0]
        sure = _is_one_place(old, new, opener, before, after, similarity)
        if sure is not None:
            yield before, after, sure


def _is_one_place(old: Claim, new: Claim, opener: str, before: Words, after: Words, similarity: float) -> bool | None:
    """True if the two values cannot both hold, False if they may not, None if they can."""
    kind = kind_of(after)
    is_attribute = new.verb == "be" and bool(_head(new) & known.ATTRIBUTES or _is_superlative(new))
    if kind != kind_of(before):
        return True if is_attribute and not opener and _both_nouns(before, after) else None
    if opener != next(iter(new.phrases)) and kind not in ("time", "figure") and not new.fresh:
        return None  # "uses Redis for caching" and "uses Redis for queues"
    if kind == "figure":
        return _is_new_figure(new, before, after) or None
    if kind in ("date", "time"):
        if new.verb in known.ADDITIVE or (new.is_personal and not new.fresh):
            return None
        # Two dates may be two occasions.
        return new.fresh or is_attribute or (kind == "time" and new.verb == "be") or "due" in new.said
    if new.verb == "be":
        if is_attribute:
            return True if kind != "quality" or new.fresh or _is_superlative(new) else None
        if opener in ("in", "at") and not new.is_personal:
            return new.fresh
        identifies = kind == "name" and not new.is_personal and not opener
        return True if identifies else False if new.fresh and kind == "thing" else None
    if new.verb in known.ADDITIVE:
        return None
    scoped = len(new.phrases) > 1
    if new.fresh:
        return True if scoped or similarity >= _OF_A_KIND else False if similarity >= _PERHAPS_OF_A_KIND else None
    return False if scoped and kind == "name" and new.verb in known.USING else None


def _is_new_figure(new: Claim, before: Words, after: Words) -> bool:
    if unit_of(before) != unit_of(after) and not (_head(new) & known.ATTRIBUTES):
        return False
    if new.subject & known.READINGS and not _head(new) & known.ATTRIBUTES or new.verb == "weigh":
        return False
    # After a noun a number is usually a label: "maintains pump 14".
    content = [token for token in after if terms([token])]
    is_label = not content[0].is_number and is_known(content[0].word) and not terms(content[:1]) & known.ATTRIBUTES
    return new.fresh or not (is_label or new.order and not new.verb in known.USING)


def _head(claim: Claim) -> Terms:
    """The noun that the subject is: "manager" in "the package manager of the frontend"."""
    words = claim.subject_words
    end = next((i for i, token in enumerate(words) if token.word in ("of", "for", "in", "on", "at")), len(words))
    return terms(words[end - 1 : end])


def _is_superlative(claim: Claim) -> bool:
    spelled = {token.word for token in claim.subject_words}
    return (
        bool(spelled & {"favourite", "favorite", "preferred", "default", "current", "primary"}) and "one" not in spelled
    )


def _both_nouns(one: Words, other: Words) -> bool:
    return {kind_of(one), kind_of(other)} <= {"name", "thing"}


def _scope(claim: Claim, opener: str) -> Terms:
    return claim.said - terms(claim.phrases[opener])
