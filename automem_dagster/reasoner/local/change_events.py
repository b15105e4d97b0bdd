"""What a reported event leaves behind: the thing given up, and the state that now holds."""

from dataclasses import dataclass, replace

from automem_core.text.cues import ONE_OCCASION
from automem_core.text.grammar import tokens
from automem_dagster.reasoner.local import change_words as known
from automem_dagster.reasoner.local.change_claims import Claim
from automem_dagster.reasoner.local.change_clauses import Terms, Words, terms
from automem_dagster.reasoner.local.change_values import about, is_future, kind_of, value_of

_CHANGING = known.MOVING | known.SWITCHING | known.RESETTING
_WAY_TO_SAY = {slot: way for way, slot in reversed(known.SLOTS.items())}


@dataclass(frozen=True)
class Departure:
    subject: Terms
    personal: bool
    thing: Words
    successor: Terms
    scope: Terms
    """Where it was given up, if that is said: "for the frontend"."""


def departure(claim: Claim) -> Departure | None:
    """What the claim says has been given up."""
    if is_future(claim.clause.words):
        return None
    phrases, subject = claim.phrases, claim.subject
    thing, scope = _given_up(claim), about(value_of(phrases.get("for", ())))
    if not thing:
        return None
    if thing is claim.subject_words:
        subject = frozenset()
    elif claim.verb in _CHANGING and thing is not phrases.get(""):
        scope |= about(phrases.get("", ())) - known.ATTRIBUTES
    successor = next((phrases[opener] for opener in ("to", "with", "by") if opener in phrases), ())
    if claim.verb in known.REPLACING and not successor:
        successor, scope = phrases.get("for", ()), frozenset()
    thing = value_of(thing)
    return Departure(subject, claim.is_personal, thing, about(value_of(successor)) - about(thing), scope)


def _given_up(claim: Claim) -> Words | None:
    verb, phrases = claim.verb, claim.phrases
    direct = phrases.get("")
    if claim.negated:
        stopped_using = verb == "use" and claim.fresh and not claim.past
        return (claim.subject_words if claim.passive else direct) if stopped_using else None
    if "instead" in phrases and not claim.past and (claim.fresh or claim.order or verb in known.USING):
        return phrases["instead"]
    if not (claim.past or claim.passive):
        return None
    if verb in _CHANGING or verb == "resign":
        return phrases.get("from") or phrases.get("off") or phrases.get("out")
    if verb == "give" and "up" in phrases:
        return phrases["up"] or phrases.get("on")
    if verb == "break" and "up" in phrases:
        return phrases.get("with")
    thing = claim.subject_words if claim.passive else direct
    if thing and terms(thing) & known.JOBS:
        return phrases.get("at")
    if verb in known.REPLACING or verb in known.DISCARDING:
        return thing
    return thing if thing and verb in known.DISCARDING_A_NAME and kind_of(value_of(thing)) == "name" else None


def standing(claim: Claim) -> Claim | None:
    """The claim as a present state. "Moved to Oslo" gives "lives in Oslo"; most events give nothing."""
    if is_future(claim.clause.words) and not claim.passive and claim.verb != "be":
        return None
    changing = claim.verb in _CHANGING and (claim.past or claim.passive or (claim.order and claim.verb == "set"))
    if not (claim.past or changing):
        return None if ONE_OCCASION.search(claim.clause.plain) and not claim.fresh else claim
    if claim.negated:
        return None
    now = replace(claim, past=False, fresh=True, order=False)
    return _switched(now) or _arrived(now) or _became(now)


def _switched(claim: Claim) -> Claim | None:
    """ "Turned off backups" and "disabled backups" give "backups are off"."""
    if claim.verb in ("turn", "switch"):
        state = next((opener for opener in claim.phrases if opener in ("on", "off")), None)
    else:
        state = {"enable": "on", "disable": "off", "activate": "on", "deactivate": "off", "pause": "off"}.get(
            claim.verb
        )
    if not state:
        return None
    thing = value_of(claim.phrases.get("") or claim.phrases.get(state) or claim.subject_words)
    scope = [(*tokens(opener), *phrase) for opener, phrase in claim.phrases.items() if opener in ("for", "in")]
    clause = replace(claim.clause, words=(*thing, *tokens(f"is {state}"), *(t for phrase in scope for t in phrase)))
    return replace(claim, subject=about(thing), subject_words=thing, verb="be", phrases={state: ()}, clause=clause)


def _arrived(claim: Claim) -> Claim | None:
    phrases = claim.phrases
    slots = [(known.ARRIVALS.get((claim.verb, opener)), phrase) for opener, phrase in phrases.items()]
    if claim.verb in ("move", "relocate") and not terms(phrases.get("", ())) - known.INCIDENTAL:
        slots.append(("home", phrases.get("to", ())))
    if claim.verb in ("start", "get", "take", "accept", "land") and terms(phrases.get("", ())) & known.JOBS:
        slots += [("employer", phrases.get("at", ())), ("job", phrases.get("as", ()))]
    for slot, phrase in slots:
        value = value_of(phrase)
        # "Joined Acme" is a new employer; "joined the Chess Club" is not.
        fits = slot == "job" or (kind_of(value) == "name" and value[0].word not in ("a", "an", "the")) or slot == "home"
        if slot and value and fits and claim.is_personal and kind_of(value) not in ("date", "time"):
            verb, opener = _WAY_TO_SAY[slot]
            return replace(claim, verb=verb, phrases={opener: value})
    return None


def _became(claim: Claim) -> Claim | None:
    """ "Raised the limit to 60" and "the limit was raised to 60" give "the limit became 60"."""
    phrases = claim.phrases
    if claim.verb in known.REPLACING and (successor := phrases.get("with") or phrases.get("by")):
        return replace(claim, verb="use", phrases={"": value_of(successor)}) if not claim.passive else None
    if claim.verb not in _CHANGING or not phrases.get("to"):
        return None
    thing = tuple(token for token in phrases.get("", ()) if token.word != "back")
    scope = {"for": phrases["for"]} if "for" in phrases else {}
    became = replace(claim, verb="become", phrases={"": value_of(phrases["to"])} | scope)
    if not thing:
        return became
    owner = claim.subject if thing[0].word in ("my", "his", "her", "their") else frozenset()
    return replace(became, subject=about(thing) | owner or frozenset({"?"}), subject_words=thing)
