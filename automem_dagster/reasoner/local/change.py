"""Reading whether a newer memory ends an older one.

Readers look for a clash: of targets, of tastes and of other facts. Each needs the same subject and the same
thing on both sides, so similarity alone closes nothing. Retiring a true memory is the worse error: a reader that is
unsure reports a conflict, and both memories stay.

    change_clauses   a memory as clauses, less what is only asked or supposed
    change_targets   goals and budgets
    change_tastes    likes and dislikes, from change_attitudes (the cues) and change_things (their objects)
    change_lapses    tastes that may have ended, where change_tastes cannot be sure
    change_facts     all else: change_claims parses, change_events turns "moved" into "lives", and
                     change_denials and change_rivals (with change_values) decide
    change_words     the vocabulary
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from automem_core.text.appraisal import appraise
from automem_core.text.sameness import says_the_same
from automem_dagster.reasoner.local import change_facts, change_lapses, change_targets, change_tastes
from automem_dagster.reasoner.local.change_clauses import read_passage, surest

_MOST_PROBES = 3
# A chat model is asked about standing facts this alike, or less alike where the newer one speaks of a change.
_ASK_ABOVE, _ASK_ABOVE_IF_CHANGED = 0.8, 0.6


@dataclass(frozen=True)
class Finding:
    relation: Literal["replaces", "conflicts", "repeats"]
    reason: str


def compare(older: str, newer: str, similarity: float) -> Finding | None:
    """How the newer memory bears on the older, if at all. `similarity` is the cosine of their embeddings."""
    if says_the_same(older, newer, similarity):
        return Finding("repeats", "Both state the same fact.")
    clashes = (
        change_targets.clash(older, newer),
        change_tastes.clash(older, newer),
        change_facts.clash(older, newer, similarity),
        change_lapses.clash(older, newer),
    )
    clash = surest(clashes)
    return Finding("replaces" if clash.sure else "conflicts", clash.reason) if clash else None


def probes(text: str) -> list[str]:
    """Phrases naming what a memory drops or sets. They find older memories that its whole text is too far from."""
    found = (
        *(target.phrase for target in change_targets.read_targets(text)),
        *(taste.things[0].phrase for taste in change_tastes.ended_by(text) if taste.former or taste.fresh),
        *change_facts.dropped(text),
    )
    return list(dict.fromkeys(found))[:_MOST_PROBES]


def worth_asking(older: str, newer: str, similarity: float) -> bool:
    """Whether a chat model should judge the pair."""
    if compare(older, newer, similarity):
        return True
    if read_passage(older).writer != read_passage(newer).writer or not _is_standing(older):
        return False
    if _speaks_of_change(newer):
        return similarity >= _ASK_ABOVE_IF_CHANGED
    return similarity >= _ASK_ABOVE and _is_standing(newer)


@lru_cache(maxsize=8192)
def _is_standing(text: str) -> bool:
    return not appraise(text).episodic


@lru_cache(maxsize=8192)
def _speaks_of_change(text: str) -> bool:
    return any(clause.fresh for clause in read_passage(text).clauses) or any(change_facts.dropped(text))
