"""Goals, budgets and limits: a figure to keep to, which the next figure for the same thing replaces.

People seldom say that a goal has changed. They just state the new one, in other words than the last.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from automem_core.text.grammar import CALENDAR_WORDS, PRONOUNS, Token
from automem_core.text.lexicon import any_of, is_noun, is_past, word_set
from automem_dagster.reasoner.local.change.claims import UNKNOWN, owner_of
from automem_dagster.reasoner.local.change.clauses import (
    Clash,
    Clause,
    Passage,
    Terms,
    Words,
    is_empty,
    quote,
    read_passage,
    spelled,
    stems,
    term,
    terms,
)
from automem_dagster.reasoner.local.change.facts import says_more

_NAMED = re.compile(any_of("goals?, targets?, budget(?:s|ing)?, allowance, quota, aim(?:s|ing)?, resolution"))
# A wish sets a target only when its figure recurs: "want to run 20 km a week", not "want to buy 3 chairs".
_WISHED = re.compile(
    any_of(
        """(?:wants?|try|tries|trying|hopes?|hoping|like|love|plans?|planning|decided|going|needs?|intends?) to,
        (?:motivated|determined|excited|committed|resolved|ready|keen|eager) to, challeng\\w+, limit\\w*, cap\\w*"""
    )
)
_PERIODS = {"daily": "day", "nightly": "night", "weekly": "week", "monthly": "month", "yearly": "year"}
_RATE = re.compile(rf"\b(?:per|a|each|every)(?: single)? ({'|'.join(_PERIODS.values())})\b|\b({'|'.join(_PERIODS)})\b")
_CEILING = re.compile(any_of("under, below, less than, no more than, at most, max, maximum, limit, cap, budget"))
_FLOOR = re.compile(any_of("at least, minimum, (?<!no )more than, above"))
_CURRENCY = re.compile(r"[$€£¥₹]")
# An amount of these says nothing of what it measures, as "steps" or "pages" do.
_MEASURES = stems("minute hour time day km kilometre mile kg pound dollar euro percent session gram litre")
_SETTING_VERBS = word_set("set decide raise lower increase reduce change update cut bump revise adjust motivate excite")
# The language of resolving and of spending, which all targets share.
_FRAME = stems(
    """goal target budget allowance quota aim resolution want try hope like love plan decide go need intend motivate
    determine excite commit resolve ready keen eager challenge limit cap new personal financial first set add keep stay
    stick hit reach get start begin make cut down back reduce lower raise increase change update bump revise adjust
    bring spend expense cost money less least most max maximum minimum total average every each single day night week
    month year daily nightly weekly monthly yearly control track"""
)


@dataclass(frozen=True)
class Target:
    owner: Terms
    topic: Terms
    amount: str
    unit: str
    period: str | None
    bound: int
    """-1 for a ceiling, 1 for a floor, 0 where it does not say."""
    phrase: str


@lru_cache(maxsize=8192)
def read_targets(text: str) -> tuple[Target, ...]:
    passage = read_passage(text)
    found = (_target(passage, position) for position in range(len(passage.clauses)))
    return tuple(target for target in found if target)


def clash(older: str, newer: str) -> Clash | None:
    earlier = read_targets(older)
    for old in earlier:
        for new in read_targets(newer):
            if _same_target(old, new) and old.amount != new.amount:
                return Clash(
                    f"The target is now {new.amount}, not {old.amount}.",
                    sure=len(earlier) == 1 and not says_more(older),
                )
    return None


def _same_target(old: Target, new: Target) -> bool:
    if (old.owner, old.unit) != (new.owner, new.unit) or old.owner == UNKNOWN or old.bound * new.bound < 0:
        return False
    if old.period and new.period and old.period != new.period:
        return False
    if old.topic and new.topic:
        return old.topic == new.topic
    return _speaks_for_itself(old.unit) or (old.topic == new.topic and old.period is not None)


def _speaks_for_itself(unit: str) -> bool:
    return unit.isalpha() and len(unit) > 2 and unit not in _MEASURES


def _target(passage: Passage, position: int) -> Target | None:
    clause = passage.clauses[position]
    at = _figure_position(clause.words)
    if at is None:
        return None
    leading = [other for other in passage.clauses[:position] if other.sentence == clause.sentence]
    rate = _RATE.search(clause.plain)
    said = " ".join(other.plain for other in (*leading[-1:], clause))
    if not (_NAMED.search(clause.plain) or (rate and (_NAMED.search(said) or _WISHED.search(said)))):
        return None
    before, figure, after = clause.words[:at], clause.words[at], _until_purpose(clause.words[at + 1 :])
    unit = _unit(figure, after)
    if not unit or _reports_progress(before):
        return None

    possessor = before[: spelled(before).index("'s")] if "'s" in spelled(before[:3]) else None
    owner = owner_of(possessor or clause.words, passage.writer)
    # What comes before the resolve is its preamble: "I am watching my money and want to ...".
    start = max((i for i, token in enumerate(before) if token.word in ("and", "because")), default=0)
    about = [token for token in (*before[start:], *after) if _is_topical(token, owner, unit)]
    if not about and leading and not _speaks_for_itself(unit):
        about = [token for token in leading[-1].words if _is_topical(token, owner, unit) and is_noun(token.word)]
    return Target(
        owner=owner,
        topic=terms(about),
        amount=term(figure),
        unit=unit,
        period=rate and (rate[1] or _PERIODS[rate[2]]),
        bound=_bound(clause),
        phrase=f"goal: {quote(about)} {quote((figure, *after[:3]))}",
    )


def _figure_position(words: Words) -> int | None:
    """Where the amount stands. In "from 5 to 8" it is the second."""
    figures = [i for i, token in enumerate(words) if token.is_number and token.word != "one"]
    current = [i for i in figures if i == 0 or words[i - 1].word != "from"]
    return current[0] if current else None


def _until_purpose(words: Words) -> Words:
    """The words before "to get fit" or the like."""
    for i, token in enumerate(words):
        infinitive = token.word == "to" and i + 1 < len(words) and not words[i + 1].text.istitle()
        if (
            infinitive
            or token.word in ("and", "so", "which", "by", "as", "starting")
            or token.word in PRONOUNS - {"it"}
        ):
            return words[:i]
    return words


def _unit(figure: Token, after: Words) -> str | None:
    if symbol := _CURRENCY.search(figure.word):
        return symbol[0]
    if suffix := figure.word.lstrip("0123456789.,"):
        return suffix
    return term(after[0]) if after and not is_empty(after[0]) and after[0].word not in CALENDAR_WORDS else None


def _reports_progress(before: Words) -> bool:
    """Whether the figure is something done ("walked 9,000 steps towards my goal") or a target of the past."""
    return any(is_past(t.word) and t.lemma not in _SETTING_VERBS and t.word not in ("been", "got") for t in before)


def _is_topical(token: Token, owner: Terms, unit: str) -> bool:
    return not (is_empty(token) or token.is_number or term(token) in _FRAME or term(token) in (unit, *owner))


def _bound(clause: Clause) -> int:
    return -1 if _CEILING.search(clause.plain) else int(bool(_FLOOR.search(clause.plain)))
