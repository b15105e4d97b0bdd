"""Hearing a worry, or a trouble that will not go away."""

import re

from automem_core.text.grammar import clauses, expand, is_negated, is_question
from automem_core.text.lexicon import any_of

_WORRY = """worried, worrying, worries me, (?:i|we) (?:still |really )?worry, worries (?:about|that), anxious, uneasy,
    nervous about, concerned (?:about|that), concerns me, (?:my|our) (?:main |biggest )?(?:concern|worry|fear),
    afraid (?:of|that), scared (?:of|that|about), dread(?:s|ing)?, stressed(?! (?:the|that|how)), stressing,
    overwhelmed(?! by| with (?:joy|love|gratitude)), burn(?:ed|t) out(?! on), losing sleep, can not sleep,
    keeps me (?:up|awake), weighing on, (?:bothering|bothers|nagging(?: at)?) me, frustrated"""
_FAILING = """failing, crashing, breaking, freezing, hanging, dropping, leaking, hurting, aching, timing out,
    acting up, playing up, flaring up, stalling, overheating, disconnecting, going down"""
_FAILED = """failed, fails, crashed, crashes, broke, broken, froze, hung, leak(?:s|ed), hurts?, aches, timed out,
    times out, (?:is|are|was|went) down, acted up, flared up, flaky, sore, stuck, slept badly"""
_TROUBLE = "problems?, trouble, pain, headaches?, migraines?, failures?, errors?, outages?, crashes"
_CONCERN = re.compile(
    "|".join(
        (
            any_of(_WORRY),
            any_of("(?:am|is|are|been|still) (?:still |really )?(?:struggling|having (?:trouble|a hard time))"),
            any_of("getting worse, still (?:not working|does not work|can not|no (?:fix|luck|answer|word))"),
            rf"\b(?:keeps?|still) (?:on )?(?:{any_of(_FAILING)}|{any_of(_FAILED)})",
            rf"\b(?:recurring|persistent|constant|chronic|another|keeps? (?:getting|having)) {any_of(_TROUBLE)}",
            rf"(?:{any_of(_FAILING)}|{any_of(_FAILED)}|{any_of(_TROUBLE)}).{{0,40}}\b(?:again|(?:is|are|came) back)\b",
        )
    )
)
# Before the cue, these make it someone else's, a supposition or a thing of the past.
_NOT_OURS_NOW = re.compile(
    any_of("you, your, if, when, whenever, in case, less, used to, to (?:feel|be), stopped, was, were")
)
_RESOLVED = re.compile(
    any_of("(?<!not )(?<!not been )(?:fixed|resolved|solved), relieved, went away, turned out fine, not any ?more")
)


def voices_concern(text: str) -> bool:
    """Whether the text tells of a present worry, or of a trouble that recurs and is not yet mended."""
    said = expand(text)
    if not _CONCERN.search(said.lower()) or _RESOLVED.search(said.lower()):
        return False
    return any(_is_concern(clause.lower()) for clause in clauses(said) if not is_question(clause))


def _is_concern(clause: str) -> bool:
    found = _CONCERN.search(clause)
    if found is None:
        return False
    lead = clause[: found.start()].replace("can not stop", "")
    return not (is_negated(lead) or _NOT_OURS_NOW.search(lead))
