"""`reconciled_beliefs`: resolves contradictions, and merges what is said twice."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from automem_core.embedding import likeness, matrix
from automem_core.memory import Memory, in_time_order
from automem_core.records import Row, Verdict
from automem_core.strength import credibility
from automem_dagster.reasoner.local.change import Finding, probes, worth_asking
from automem_dagster.stages.docket import Ruling
from automem_dagster.stages.night import Night, Outcome

# Closed memories take some of these places.
NEIGHBOURS = 40
LEAST_LIKENESS = 0.15
# The newer statement wins, unless the older is this much more credible: then both stay, or the older wins.
DOUBT_MARGIN = 0.4
OVERRULE_MARGIN = 0.6


def reconcile(night: Night) -> Outcome:
    revisited = [event.subject for event in night.events if event.kind in ("confirmed", "withdrawn")]
    found = night.memories([*night.docket.waiting, *revisited, *(memory.id for memory in night.fresh)])
    subjects = sorted((memory for memory in found.values() if not memory.echo), key=_as_said)
    rows = [
        _verdict(night, "reopened", memory, None, "It was said again since.")
        for memory in subjects
        if _said_again(night, memory)
    ]
    reopened = {row.subject for row in rows}
    closed: set[str] = set()
    disputed: set[frozenset[str]] = set()

    def is_open(memory: Memory) -> bool:
        return memory.id not in closed and (night.holds(memory) or memory.id in reopened)

    for subject, neighbours in _with_neighbours(night, list(filter(is_open, subjects))):
        for other, similarity in neighbours:
            older, newer = sorted((subject, other), key=_as_said)
            # A pair of two subjects is judged when the newer has its turn. A newer one that has been replaced in its
            # own turn still ends what it replaced.
            has_own_turn = other is newer and other.id in found
            if has_own_turn or not is_open(subject) or not is_open(older) or newer.standing.closed_as == "merged":
                continue
            ruling = _judge(night, subject, older, newer, similarity)
            if not (ruling and ruling.found and (verdict := decide(ruling.found, older, newer, is_open(newer)))):
                continue
            kind, loser, winner, reason = verdict
            if kind != "disputed":
                closed.add(loser.id)
            elif (pair := frozenset((loser.id, winner.id))) in disputed:
                continue
            else:
                disputed.add(pair)
            rows.append(_verdict(night, kind, loser, winner, reason, ruling.method))
    return Outcome([row for row in rows if not (row.kind == "reopened" and row.subject in closed)])


def _judge(night: Night, subject: Memory, older: Memory, newer: Memory, similarity: float) -> Ruling[Finding] | None:
    """A model is paid for, so it gets only the pairs that the rules think worth it."""
    if night.docket.goes_to_model(subject.classification) and not worth_asking(older.text, newer.text, similarity):
        return None
    return night.docket.ask(subject.id, subject.classification, lambda r: r.judge(older, newer, similarity))


def decide(
    finding: Finding, older: Memory, newer: Memory, newer_is_open: bool
) -> tuple[Verdict, Memory, Memory, str] | None:
    """The verdict, its loser and winner, and why."""
    verdict: Verdict
    gap, reason = credibility(older) - credibility(newer), finding.reason
    if finding.relation == "repeats":
        if older.episodic or newer.episodic or older.t_invalid != newer.t_invalid or older.standing.restored:
            return None
        verdict, (winner, loser) = "merged", sorted((older, newer), key=in_time_order)
    elif finding.relation == "replaces" and gap <= DOUBT_MARGIN:
        verdict, loser, winner = "contradicted", older, newer
    elif finding.relation == "replaces" and gap > OVERRULE_MARGIN:
        verdict, loser, winner, reason = "contradicted", newer, older, f"{reason} The older is far more credible."
    else:
        verdict, loser, winner = "disputed", older, newer
        if finding.relation == "replaces":
            reason = f"{reason} But the older is more credible."
        if newer.id in dict(older.standing.disputes) or older.id in dict(newer.standing.disputes):
            return None
    if loser.standing.restored or not (newer_is_open or (verdict == "contradicted" and loser is older)):
        return None
    return verdict, loser, winner, reason


def _with_neighbours(night: Night, subjects: list[Memory]) -> Iterator[tuple[Memory, list[tuple[Memory, float]]]]:
    """Each subject's neighbours, oldest first: those of its whole text, and of what it says has changed."""
    near: dict[str, list[str]] = {subject.id: [] for subject in subjects}
    for classification in {subject.classification for subject in subjects}:
        owners, queries = [], []
        for subject in (subject for subject in subjects if subject.classification == classification):
            vectors = [matrix([subject.vector])[0], *night.run.embedder.embed_all(list(probes(subject.text)))]
            owners += [subject.id] * len(vectors)
            queries += vectors
        found = night.catalogue(classification).nearest(np.stack(queries), night.day, NEIGHBOURS, LEAST_LIKENESS)
        for owner, ids in zip(owners, found, strict=True):
            near[owner] += [id for id in ids if id != owner]
    night.memories(id for ids in near.values() for id in ids)
    for subject in subjects:
        if others := sorted(night.memories(near[subject.id]).values(), key=_as_said):
            cosines = matrix([other.vector for other in others]) @ matrix([subject.vector])[0]
            yield subject, list(zip(others, likeness(cosines, night.run.baseline).round(4).tolist(), strict=True))


def _said_again(night: Night, memory: Memory) -> bool:
    """History that is imported whole can repeat a belief after the note that ended it. The repeat confirmed it."""
    if memory.standing.closed_as != "contradicted" or memory.t_invalid:
        return False
    winners = night.memories(filter(None, [memory.standing.successor])).values()
    return any(memory.standing.confirmations and memory.last_said > winner.last_said for winner in winners)


def _as_said(memory: Memory) -> tuple[datetime, int]:
    return memory.last_said, memory.sequence


def _verdict(night: Night, kind: Verdict, loser: Memory, winner: Memory | None, reason: str, method: str = "") -> Row:
    parties = (loser.id, winner.id) if winner else (loser.id,)
    about = winner.id if winner else ""
    return night.row(kind, loser.id, loser.classification, about=about, rests_on=parties, reason=reason, method=method)
