"""The ways in which English says that someone likes or dislikes something, or once did."""

import re
from dataclasses import dataclass

from automem_core.text.grammar import NEGATIONS, tokens
from automem_core.text.lexicon import any_of, is_past, word_set
from automem_dagster.reasoner.local.change.clauses import Clause, Words, spelled

_DEGREE = "(?:(?:so|much|way|more|very|that|as|super|a lot) )*"
_TASTE = r"(?:preferences?|favou?rite|tastes?)(?: \w+){0,3}?"
_LIKING = any_of(
    rf"""(?<=\bi )like, (?<=\bwe )like, (?<=\bthey )like, (?<=\bto )like, (?<=\bnot )like, (?<=\bstill )like,
    (?<=\balso )like, (?<=\band )like(?= (?:it|them|him|her)), likes, liked, liking, lov(?:e|es|ed|ing),
    enjoy(?:s|ed|ing)?, ador(?:e|es|ed), prefer(?:s|red|ring)?, appreciat(?:e|es|ed|ing), admires?, digging, care for,
    absorbed (?:by|in), (?:am|is|are|be|been|not|never|get|gets|getting|got|gotten|found|find|finding) {_DEGREE}into,
    all about, fan(?: of)?, fond of, keen on, partial to, (?:drawn|gravitat\w+|leaning) {_DEGREE}(?:to|towards?),
    interested in, hooked on, obsessed with, (?:fascinated|captivated|impressed) (?:by|with), passionate about,
    crazy about, soft spot for, favou?rite(?: \w+)?(?: \w+)? (?:is|are), {_TASTE} (?:to|towards?),
    come around (?:to|on), warmed to"""
)
_DISLIKING = any_of("dislik(?:e|es|ed|ing), hat(?:e|es|ed|ing), detests?, loathes?, not stand, averse to")
_TIRING = any_of(
    f"""(?:gone|went) off, (?:grown|grew) out of, outgr(?:own|ew), (?:tired|sick|bored) (?:of|with), lost interest in,
    moved on from, (?:fallen|fell) out of love with, {_TASTE} (?:away )?from"""
)
# With these the thing comes first: "jazz has grown on me".
_PLEASING = any_of(
    """(?:grown|grew|growing) on me,
    (?:is|are|was|were|be|become) (?:not )?(?:one of )?my (?:new |all time )?favou?rites?, appeals? to me,
    resonat(?:e|es|ing) with me, do(?:es|ing)? it for me, my (?:cup of tea|thing),
    (?:captured|captivated|grabbed|hooked) (?:me|my)"""
)
_CUE = re.compile(f"(?P<tiring>{_TIRING})|(?P<pleasing>{_PLEASING})|(?P<disliking>{_DISLIKING})|(?P<liking>{_LIKING})")
# To have stopped taking something in is to have stopped liking it.
_CONSUMING = re.compile(r"(?:(?<=\bused to )|(?<=\bnot ))(?:only )?(?P<liking>listen to|read|watch)\b")
_PRAISE = any_of(
    """amazing, awesome, brilliant, captivating, excellent, fantastic, fascinating, great, incredible, superb,
    wonderful, delightful, compelling, phenomenal, engaging"""
)
_PRAISED = re.compile(rf"(?:.*\b(?:find|found|finding) |)(?P<thing>.+?) (?:(?:is|are|to be) )?{_DEGREE}{_PRAISE}$")
# "Used to love it as a child" is a recollection, and "used to love it and still do" is no news at all.
_RECOLLECTION = re.compile(
    any_of(r"as a (?:kid|child|teen\w*), when \w+ (?:was|were), growing up, still (?:do|does|am)")
)
_PRESENT = word_set("have has am is are be")
_BEGINNING = word_set("started starting begun began")
_WRITER = tokens("I")


@dataclass(frozen=True)
class Attitude:
    subject: Words
    """The words before the cue, which say whose it is."""
    object: Words
    liked: bool
    former: bool
    fresh: bool
    implied: bool = False
    averse: bool = False
    """Whether it is an outright dislike, and not just the lack of a liking."""
    rival: Words = ()
    """What the object is preferred to."""


def attitudes(clause: Clause, sentence: list[Clause]) -> list[Attitude]:
    cues = list(_CUE.finditer(clause.plain))
    if not cues and (clause.fresh or "used to" in clause.plain):
        cues = list(_CONSUMING.finditer(clause.plain))
    found = [attitude for cue in cues for attitude in _attitudes_at(clause, cue)] if cues else _praise(clause)
    recollects = any(_RECOLLECTION.search(other.plain) for other in sentence)
    return [attitude for attitude in found if not (attitude.former and recollects)]


def _split(clause: Clause, span: tuple[int, int]) -> tuple[Words, Words, Words]:
    """The words before, within and after a span of the clause's plain text."""
    start, end = clause.plain.count(" ", 0, span[0]), clause.plain.count(" ", 0, span[1]) + 1
    return clause.words[:start], clause.words[start:end], clause.words[end:]


def _attitudes_at(clause: Clause, match: re.Match[str]) -> list[Attitude]:
    before, cue, after = _split(clause, match.span())
    kind = match.lastgroup
    lead = [token.word for token in (*before, *cue)]
    # Only the cue's own verb group counts: not the "not" of "I do not know why I love it".
    group = lead[max((i for i, word in enumerate(lead) if word in ("i", "we", "and")), default=0) :]
    negated = (not NEGATIONS.isdisjoint(group) and match[0] != "not stand") or "less" in group
    former = "used to" in " ".join(lead if "think" in lead or "say" in lead else group)
    if ("would" in group or "will" in group) and not match[0].endswith((" to", " from")):
        return []  # "would love a coffee" is a wish
    if "into" in group and "to" in group and not former and not _BEGINNING.intersection(group):
        return []  # "trying to get into", "hard to get into"
    if kind == "tiring":
        return [] if negated else _turned(before, after)
    in_the_past = _PRESENT.isdisjoint(group) and (is_past(cue[-1].word) or "was" in group or "did" in group)
    if in_the_past and not (former or "grew" in group):
        return []  # "loved the concert" tells of one occasion

    liked, averse = (kind != "disliking") != negated, kind == "disliking" and not negated
    if kind == "pleasing":
        start = max((i + 1 for i, token in enumerate(before) if token.word in ("say", "think", "and")), default=0)
        return [Attitude(_WRITER, before[start:], liked, former, clause.fresh or "on" in group)]
    dividers = (
        ("to", "over") if cue[-1].lemma == "prefer" else ("than",) if "more" in lead or "more" in spelled(after) else ()
    )
    cut = next((i for i, token in enumerate(after) if i and token.word in dividers), len(after))
    return [Attitude(before, after[:cut], liked, former, clause.fresh, averse=averse, rival=after[cut + 1 :])]


def _turned(subject: Words, after: Words) -> list[Attitude]:
    """The two halves of "changed my favourite from X to Y". Most such turns name only the first."""
    cut = next((i for i, token in enumerate(after) if token.word == "to"), len(after))
    left = Attitude(subject, after[:cut], liked=True, former=True, fresh=True)
    if cut == len(after):
        return [left]
    return [left, Attitude(subject, after[cut + 1 :], liked=True, former=False, fresh=True)]


def _praise(clause: Clause) -> list[Attitude]:
    if not (match := _PRAISED.match(clause.plain)) or not NEGATIONS.isdisjoint(spelled(clause.words)):
        return []
    _, thing, _ = _split(clause, match.span("thing"))
    return [Attitude(_WRITER, thing, liked=True, former=False, fresh=False, implied=True)]
