"""Reading whether a newer memory ends an older one.

Readers look for a clash: of targets, of tastes and of other facts. Each needs the same subject and the same
thing on both sides, so similarity alone closes nothing. Retiring a true memory is the worse error: a reader that is
unsure reports a conflict, and both memories stay.

    clauses   a memory as clauses, less what is only asked or supposed
    targets   goals and budgets
    tastes    likes and dislikes, from `attitudes` (the cues) and `things` (their objects)
    lapses    tastes that may have ended, where `tastes` cannot be sure
    facts     all else: `claims` parses, `events` turns "moved" into "lives", and `denials` and `rivals` (with
              `values`) decide
    words     the vocabulary
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from automem_core.text.appraisal import appraise
from automem_core.text.sameness import says_the_same
from automem_dagster.reasoner.local.change import facts, lapses, targets, tastes
from automem_dagster.reasoner.local.change.clauses import read_passage, surest

_MOST_PROBES = 3
# A chat model is asked about standing facts this alike, or less alike where the newer one speaks of a change.
_ASK_ABOVE, _ASK_ABOVE_IF_CHANGED = 0.8, 0.6


@dataclass(frozen=True)
class Finding:
    relation: Literal["replaces", "conflicts", "repeats"]
    reason: str


def compare(older: str, newer: str, similarity: float) -> Finding | None:
    """How the newer memory bears on the older, if at all. `similarity` is the likeness of their embeddings."""
    if says_the_same(older, newer, similarity):
        return Finding("repeats", "Both state the same fact.")
    clashes = (
        targets.clash(older, newer),
        tastes.clash(older, newer),
        facts.clash(older, newer, similarity),
        lapses.clash(older, newer),
    )
    clash = surest(clashes)
    return Finding("replaces" if clash.sure else "conflicts", clash.reason) if clash else None


def probes(text: str) -> list[str]:
    """Phrases naming what a memory drops or sets. They find older memories that its whole text is too far from."""
    found = (
        *(target.phrase for target in targets.read_targets(text)),
        *(taste.things[0].phrase for taste in tastes.ended_by(text) if taste.former or taste.fresh),
        *facts.dropped(text),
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
    return any(clause.fresh for clause in read_passage(text).clauses) or any(facts.dropped(text))
