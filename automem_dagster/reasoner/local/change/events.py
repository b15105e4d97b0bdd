"""What a reported event leaves behind: the thing given up, and the state that now holds."""

import re
from dataclasses import dataclass, replace

from automem_core.text.cues import ONE_OCCASION
from automem_core.text.grammar import ARTICLES, tokens
from automem_core.text.lexicon import any_of, is_gerund
from automem_dagster.reasoner.local.change import words as known
from automem_dagster.reasoner.local.change.claims import UNKNOWN, Claim
from automem_dagster.reasoner.local.change.clauses import Terms, Words, spelled, terms
from automem_dagster.reasoner.local.change.values import about, kind_of, value_of

# The verbs of states that are known only from a change: "moved to X" and "changed to X".
MOVED, BECAME = "(moved)", "(became)"

_CHANGING = known.MOVING | known.SWITCHING | known.RESETTING
_WAY_TO_SAY = {slot: way for way, slot in reversed(known.SLOTS.items())}
# A change told of with these is yet to come, or may have been undone since.
_NOT_IN_FORCE = re.compile(
    any_of(
        r"""(?<!to )(?<!until )(?:next|tomorrow), soon, years ago, as a (?:child|kid|student|teen\w*), once, later,
        temporarily, for a (?:while|day|week|weekend)"""
    )
)


@dataclass(frozen=True)
class Departure:
    subject: Terms
    subject_words: Words
    verb: str
    thing: Words
    successor: Terms
    scope: Terms
    """Where it was given up, if that is said: "for the frontend"."""


def departure(claim: Claim) -> Departure | None:
    """What the claim says has been given up."""
    thing = _given_up(claim)
    if not thing or _NOT_IN_FORCE.search(claim.clause.plain):
        return None
    phrases = dict(claim.phrases)
    openers = ("to", "with", "by", "for") if claim.verb in known.REPLACING else ("to",)
    successor = next((phrases.pop(opener) for opener in openers if opener in phrases), ())
    if spelled(phrases.get("in", ())[:1]) in (["favour"], ["favor"]):
        successor = phrases.pop("in")[1:]
    elif claim.verb in ("abandon", "ditch", "leave") and kind_of(phrases.get("for", ())) == "name":
        successor = phrases.pop("for")
    elif "instead" in phrases:
        successor = phrases.pop("", ())
    places = [value_of(phrases[opener]) for opener in ("for", "in") if opener in phrases]
    if claim.verb in _CHANGING and thing is not phrases.get(""):
        places.append(phrases.get("", ()))
    scope = terms(token for place in places if kind_of(place) not in ("date", "figure") for token in place)
    subject, subject_words = (
        (frozenset[str](), ()) if thing is claim.subject_words else (claim.subject, claim.subject_words)
    )
    thing = value_of(thing)
    successor_terms = about(value_of(successor)) - about(thing)
    return Departure(subject, subject_words, claim.verb, thing, successor_terms, scope - known.UNSPECIFIC)


def _given_up(claim: Claim) -> Words | None:
    verb, phrases = claim.verb, claim.phrases
    thing = claim.subject_words if claim.passive else phrases.get("")
    if claim.negated:
        return thing if verb == "use" and claim.fresh and not claim.past else None
    if (rejected := phrases.get("instead")) and not claim.past and (claim.fresh or claim.order or verb in known.USING):
        return rejected[1:] if is_gerund(rejected[0].word) and rejected[1:] else rejected
    if not (claim.past or claim.passive):
        return None
    if verb in _CHANGING or verb in ("resign", "retire", "graduate", "unsubscribe"):
        return phrases.get("from") or phrases.get("off") or phrases.get("out") or (thing if verb == "retire" else None)
    if "up" in phrases and verb in ("give", "break", "split"):
        return phrases["up"] or phrases.get("on") or phrases.get("with")
    if not thing or thing[0].word in ("a", "an"):
        return None  # "sold a car" may leave others
    if terms(thing) & known.JOBS and verb in known.DEPARTING:
        return phrases.get("at")
    is_named = kind_of(value_of(thing)) == "name"
    return (
        thing if verb in known.REPLACING | known.DISCARDING or (verb in known.DISCARDING_A_NAME and is_named) else None
    )


def standing(claim: Claim) -> Claim | None:
    """The claim as a present state. "Moved to Oslo" gives "lives in Oslo"; most events give nothing."""
    is_setting = claim.verb in _CHANGING and (
        (claim.passive and not claim.slot) or (claim.order and claim.verb == "set")
    )
    if not (claim.past or is_setting):
        passing = ONE_OCCASION.search(claim.clause.plain) and not claim.fresh
        return None if passing else _role_first(claim)
    if claim.negated or _NOT_IN_FORCE.search(claim.clause.plain):
        return None
    now = replace(claim, past=False, fresh=True, order=False)
    if claim.passive and claim.verb in ("marry", "divorce") and not claim.phrases:
        return now
    return _succeeded(now) or _toggled(now) or _arrived(now) or _changed(now)


def _as_role(claim: Claim, role: Words) -> Claim:
    return replace(claim, subject=about(role), subject_words=role, verb="be", phrases={"": claim.subject_words})


def _role_first(claim: Claim) -> Claim:
    """Turn "Ana is the team lead" into "the team lead is Ana", since it is the role that has one value."""
    role = claim.phrases.get("", ())
    is_role = claim.verb == "be" and len(claim.phrases) == 1 and spelled(role[:1]) == ["the"]
    if is_role and terms(role[-1:]) & known.ATTRIBUTES and kind_of(claim.subject_words) == "name":
        return _as_role(claim, role)
    return claim


def _succeeded(claim: Claim) -> Claim | None:
    """From "Ana took over as lead" comes "the lead is Ana"."""
    takes_over = (claim.verb == "take" and "over" in claim.phrases) or claim.verb in ("replace", "succeed")
    if not (takes_over and "as" in claim.phrases and claim.subject_words):
        return None
    words = claim.clause.words
    return _as_role(claim, value_of(words[spelled(words).index("as") + 1 :]))


def _toggled(claim: Claim) -> Claim | None:
    """From "turned off backups" or "disabled backups" comes "backups are off"."""
    particle = next((opener for opener in claim.phrases if opener in ("on", "off")), None)
    state = particle if claim.verb in ("turn", "switch") else known.TOGGLING.get(claim.verb)
    if not state:
        return None
    thing = value_of(claim.phrases.get("") or claim.phrases.get(state) or claim.subject_words)
    scope = (*tokens("for"), *claim.phrases.get("for", ()), *claim.phrases.get("in", ()))
    clause = replace(claim.clause, words=(*thing, *tokens(f"is {state}"), *scope))
    return replace(claim, subject=about(thing), subject_words=thing, verb="be", phrases={state: ()}, clause=clause)


def _arrived(claim: Claim) -> Claim | None:
    """From "joined Acme" comes "works at Acme"."""
    if not claim.is_personal:
        return None
    for slot, phrase in _slots_filled(claim):
        value = value_of(phrase)
        # "Joined the Chess Club" names no employer.
        is_named = kind_of(value) == "name" and (slot == "home" or value[0].word not in ARTICLES)
        if is_named or (slot in ("home", "job") and kind_of(value) == "thing"):
            verb, opener = _WAY_TO_SAY[slot]
            return replace(claim, verb=verb, phrases={opener: value})
    return None


def _slots_filled(claim: Claim) -> list[tuple[str, Words]]:
    verb, phrases = claim.verb, claim.phrases
    direct = terms(phrases.get("", ())) - known.INCIDENTAL
    if verb in ("move", "relocate") and not direct:
        return [("home", phrases.get("to", ()))]
    if verb in ("start", "get", "take", "accept", "land") and direct & known.JOBS:
        return [("employer", phrases.get("at", ())), ("job", phrases.get("as", ()))]
    if verb == "join" and not phrases.keys().isdisjoint(("for", "at", "to")):
        return []  # "joined Maria for lunch"
    return [
        (known.ARRIVALS[verb, opener], phrase) for opener, phrase in phrases.items() if (verb, opener) in known.ARRIVALS
    ]


def _changed(claim: Claim) -> Claim | None:
    """From "raised the limit to 60" or "the limit was raised to 60" comes "the limit became 60"."""
    verb, phrases = claim.verb, claim.phrases
    if verb in known.REPLACING and not claim.passive and (successor := phrases.get("with")):
        return replace(claim, verb="use", phrases={"": value_of(successor)})
    value = value_of(phrases.get("to", ()))
    rose_or_fell = verb in known.RISING_OR_FALLING and claim.subject and kind_of(value) == "figure"
    if not value or not (verb in _CHANGING or rose_or_fell):
        return None
    state = "call" if verb == "rename" else MOVED if verb in known.MOVING else BECAME
    scope = {"for": phrases["for"]} if "for" in phrases else {}
    changed = replace(claim, verb=state, phrases={"": value} | scope, passive=verb == "rename")
    thing = tuple(token for token in phrases.get("", ()) if token.word != "back")
    if not thing:
        return changed
    owner = claim.subject if thing[0].word in ("my", "his", "her", "their") else frozenset()
    return replace(changed, subject=about(thing) | owner if about(thing) else UNKNOWN, subject_words=thing)
