"""`intentions`: what is likely to matter next, kept open until a later memory shows it done or dropped."""

from datetime import date, datetime, timedelta
from typing import Any

from automem_core.derived import LEAST_EVIDENCE
from automem_core.embedding import matrix
from automem_core.memory import Memory, in_time_order
from automem_core.records import Row, Status
from automem_dagster.reasoner.local.plans import Plan, outcome, plans_in, same_plan, voices_concern
from automem_dagster.reasoner.local.reasoner import METHOD
from automem_dagster.reasoner.local.themes import gist
from automem_dagster.stages.night import Night, Outcome, derived_id

OVERDUE_FOR = timedelta(days=30)
UNDATED_FOR = timedelta(days=60)
STATED_CONFIDENCE = 0.8
# Of its Pattern's confidence, since nobody has said it.
LATENT_SHARE = 0.6
# For a plan that arrives late: how many neighbours are read for its outcome, and how alike they must be.
LATER_READ = 20
LATER_LIKENESS = 0.3


def infer_intentions(night: Night) -> Outcome:
    intentions = _Intentions(night)
    for memory in sorted(night.memories(intentions.to_read).values(), key=in_time_order):
        if not memory.echo and memory.standing.closed_as != "merged":
            intentions.read(memory)
    waiting = night.docket.waiting
    tonight = [row.subject for row in night.upstream if row.kind == "pattern"]
    patterns = night.in_order(night.latest("patterns", "pattern", subject=[*tonight, *waiting]).values())
    for pattern in sorted(patterns, key=lambda row: row.subject not in waiting):
        intentions.follow(pattern)
    return Outcome(list(intentions.rows.values()))


class _Intentions:
    def __init__(self, night: Night) -> None:
        self._night = night
        self.rows: dict[str, Row] = {}
        self.to_read = {memory.id for memory in night.fresh}
        self._open = {
            row.subject: row for row in night.in_order(night.latest("intentions", "intention").values()) if row.is_live
        }
        shaken = night.latest("intentions", "intention", subject=night.changed)
        for row in shaken.values():
            if row.withdrawn and not row.about:
                # A source is gone or reworded. What is left is read again, and brings it back if it still says so.
                self.to_read.update(row.evidence)
                self._close(row, "dropped", "What stated it has changed.")
        for row in list(self._open.values()):
            if row.span and row.span[1] <= night.end:
                self._close(row, "expired", "Nothing more was heard of it.")

    def read(self, memory: Memory) -> None:
        for row in list(self._open.values()):
            self._settle(row, memory)
        for plan in plans_in(memory.text, self._night.run.calendar.local(memory.timestamp)):
            if not self._night.was_rejected("intention", [memory.id]):
                row = self._state(plan, memory)
                for later in self._later_than(memory) if memory.late else []:
                    if row.subject in self._open:
                        self._settle(row, later)

    def follow(self, pattern: Row) -> None:
        """A concern that keeps coming back or, with a model, something latent that follows from the Pattern."""
        night, id = self._night, derived_id("intention", pattern.subject)
        before = self._open.get(id)
        evidence = night.current(pattern.evidence) if pattern.is_live and not pattern.withdrawn else []
        concerns = [memory for memory in evidence if voices_concern(memory.text)]
        rests_on: tuple[str, ...]
        if len({memory.timestamp.date() for memory in concerns}) >= LEAST_EVIDENCE:
            text, method = f"Keeps coming back: {gist(concerns[-1].text)}", METHOD
            evidence, rests_on, confidence = concerns, (concerns[-1].id,), pattern.confidence
        elif evidence and night.docket.goes_to_model(pattern.classification):
            if before and not before.withdrawn:
                return
            if not (
                ruling := night.docket.ask(
                    pattern.subject, pattern.classification, lambda r: r.foresee(pattern, evidence)
                )
            ):
                return
            text, method = ruling.found or "", ruling.method
            rests_on, confidence = (pattern.subject, *pattern.cites), LATENT_SHARE * pattern.confidence
        else:
            text = ""
        ids = tuple(memory.id for memory in evidence)
        if text and not night.was_rejected("intention", ids) and not self._was_settled(id, evidence[-1]):
            fields = {"evidence": ids, "rests_on": rests_on, "method": method, "confidence": round(confidence, 3)}
            span = (evidence[-1].timestamp, evidence[-1].timestamp + OVERDUE_FOR)
            self._write(
                id, pattern.classification, before, about=pattern.subject, span=span, **fields, **night.embedded(text)
            )
        elif before:
            self._close(before, "dropped", "Its Pattern no longer points to it.")

    def _was_settled(self, id: str, last_evidence: Memory) -> bool:
        """Done or dropped, with no evidence since."""
        row = self.rows.get(id) or self._night.latest("intentions", "intention", subject=[id]).get(id)
        return bool(
            row and row.status == "done" and self._night.run.calendar.day_of(last_evidence.timestamp) <= row.night
        )

    def _state(self, plan: Plan, memory: Memory) -> Row:
        alike = (row for row in self._open.values() if row.classification == memory.classification and not row.about)
        if before := next((row for row in alike if same_plan(row.text, plan.text)), None):
            due = plan.due or before.due
            return self._write(
                before.subject,
                before.classification,
                before,
                evidence=tuple(dict.fromkeys((*before.evidence, memory.id))),
                due=due,
                span=self._span(max(memory.timestamp, before.span[0] if before.span else memory.timestamp), due),
            )
        return self._write(
            derived_id("intention", memory.id, plan.text),
            memory.classification,
            None,
            evidence=(memory.id,),
            rests_on=(memory.id,),
            due=plan.due,
            span=self._span(memory.timestamp, plan.due),
            tags=memory.all_tags,
            method=METHOD,
            confidence=STATED_CONFIDENCE,
            **self._night.embedded(plan.text),
        )

    def _settle(self, row: Row, memory: Memory) -> None:
        is_later = row.span and memory.timestamp >= row.span[0] and memory.id not in row.evidence
        if is_later and row.classification == memory.classification and (ending := outcome(row.text, memory.text)):
            cited = {"evidence": (*row.evidence, memory.id), "rests_on": (*row.rests_on, memory.id)}
            self._close(row, ending, f"A later memory shows it {ending}.", **cited)

    def _later_than(self, memory: Memory) -> list[Memory]:
        night = self._night
        (near,) = night.catalogue(memory.classification).nearest(
            matrix([memory.vector]), night.day, LATER_READ, LATER_LIKENESS
        )
        return sorted((m for m in night.memories(near).values() if m.id not in self.to_read), key=in_time_order)

    def _span(self, mentioned: datetime, due: date | None) -> tuple[datetime, datetime]:
        return mentioned, max(
            mentioned, self._night.run.calendar.end_of(due)
        ) + OVERDUE_FOR if due else mentioned + UNDATED_FOR

    def _write(self, id: str, classification: int, before: Row | None, **fields: Any) -> Row:
        if before:
            status = "written" if before.night == self._night.day and before.status == "written" else "reinforced"
            row = self._night.following(before, status=status, reason="It came up again.", withdrawn=False, **fields)
        else:
            row = self._night.row("intention", id, classification, **fields)
        self.rows[id] = self._open[id] = row
        return row

    def _close(self, row: Row, status: Status, reason: str, **changes: Any) -> None:
        self._open.pop(row.subject, None)
        self.rows[row.subject] = self._night.closing(row, status, reason, **changes)
