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
from automem_dagster.stages.patterns import confidence_of

# How long an intention lasts: past its due date, or past its last mention if it has none.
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
    tonight = [row.subject for row in night.upstream if row.kind == "pattern"]
    for pattern in night.in_order(
        night.latest("patterns", "pattern", subject=[*tonight, *night.docket.waiting]).values()
    ):
        intentions.follow(pattern)
    for memory in night.current(night.changed):
        # A worry that comes back in the same words is one memory, confirmed, and so makes no Pattern.
        if memory.standing.confirmations and not intentions.cite(memory):
            intentions.raise_concern(memory.id, [memory])
    return Outcome(list(intentions.rows.values()))


class _Intentions:
    def __init__(self, night: Night) -> None:
        self._night = night
        self.rows: dict[str, Row] = {}
        self.to_read = {memory.id for memory in night.fresh}
        self._open = {row.subject: row for row in night.in_order(night.live("intentions", "intention").values())}
        for row in night.latest("intentions", "intention", subject=night.changed).values():
            if row.withdrawn:
                # A source is gone or reworded. What is left is read again, and brings it back if it still says so.
                self.to_read.update(() if row.about else row.evidence)
                self._close(row, "dropped", "What it rested on has changed.")
        for row in list(self._open.values()):
            if row.span and row.span[1] <= night.end:
                self._close(row, "expired", "Nothing more was heard of it.")

    def read(self, memory: Memory) -> None:
        """Closes what the memory settles, and opens what it plans."""
        for row in list(self._open.values()):
            self._settle(row, memory)
        for plan in plans_in(memory.text, self._night.run.calendar.local(memory.timestamp)):
            if not self._night.was_rejected("intention", [memory.id]):
                row = self._state(plan, memory)
                for later in self._neighbours(memory) if memory.late else []:
                    if row.subject in self._open:
                        self._settle(row, later)

    def follow(self, pattern: Row) -> None:
        """A concern that keeps coming back or, with a model, something latent that follows from the Pattern."""
        night = self._night
        evidence = night.current(pattern.evidence) if pattern.is_live and not pattern.withdrawn else []
        if self.raise_concern(pattern.subject, evidence):
            return
        before = self._open.get(derived_id("intention", pattern.subject))
        if before and (not evidence or before.method == METHOD):
            self._close(before, "dropped", "Its Pattern no longer points to it.")
        elif evidence and not before and night.docket.goes_to_model(pattern.classification):
            ruling = night.docket.ask(pattern.subject, pattern.classification, lambda r: r.foresee(pattern, evidence))
            if ruling and ruling.found:
                confidence = round(LATENT_SHARE * pattern.confidence, 3)
                rests_on = (pattern.subject, *pattern.cites)
                self._infer(
                    pattern.subject,
                    ruling.found,
                    evidence,
                    rests_on=rests_on,
                    method=ruling.method,
                    confidence=confidence,
                )

    def raise_concern(self, about: str, memories: list[Memory]) -> bool:
        """Returns whether a worry is voiced in them often enough, and on more than one day."""
        concerns = [memory for memory in memories if voices_concern(memory.text)]
        days = {at.date() for memory in concerns for at in (memory.timestamp, memory.last_said)}
        if len(days) < 2 or sum(1 + memory.standing.confirmations for memory in concerns) < LEAST_EVIDENCE:
            return False
        text, confidence = f"Keeps coming back: {gist(concerns[-1].text)}", confidence_of(concerns, self._night.end)
        self._infer(about, text, concerns, rests_on=(concerns[-1].id,), method=METHOD, confidence=confidence)
        return True

    def cite(self, memory: Memory) -> bool:
        """Whether an open intention other than its own has it as evidence."""
        return any(memory.id in row.evidence and row.about != memory.id for row in self._open.values())

    def _infer(self, about: str, text: str, evidence: list[Memory], **fields: Any) -> None:
        night, id = self._night, derived_id("intention", about)
        ids, last_said = tuple(memory.id for memory in evidence), max(memory.last_said for memory in evidence)
        ended = self.rows.get(id) or night.latest("intentions", "intention", subject=[id]).get(id)
        # One that was done comes back only with evidence from after that.
        if night.was_rejected("intention", ids) or (ended and ended.status == "done" and last_said < ended.at):
            return
        fields |= {"about": about, "evidence": ids, "span": self._span(last_said, None), **night.embedded(text)}
        self._write(id, evidence[0].classification, self._open.get(id), **fields)

    def _state(self, plan: Plan, memory: Memory) -> Row:
        alike = (row for row in self._open.values() if row.classification == memory.classification and not row.about)
        if before := next((row for row in alike if same_plan(row.text, plan.text)), None):
            due, mentioned = plan.due or before.due, before.span[0] if before.span else memory.timestamp
            return self._write(
                before.subject,
                before.classification,
                before,
                evidence=tuple(dict.fromkeys((*before.evidence, memory.id))),
                due=due,
                span=self._span(max(memory.timestamp, mentioned), due),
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

    def _neighbours(self, memory: Memory) -> list[Memory]:
        night, catalogue = self._night, self._night.catalogue(memory.classification)
        (near,) = catalogue.nearest(matrix([memory.vector]), night.day, LATER_READ, LATER_LIKENESS)
        return sorted((m for m in night.memories(near).values() if m.id not in self.to_read), key=in_time_order)

    def _span(self, mentioned: datetime, due: date | None) -> tuple[datetime, datetime]:
        if due:
            return mentioned, max(mentioned, self._night.run.calendar.end_of(due)) + OVERDUE_FOR
        return mentioned, mentioned + UNDATED_FOR

    def _write(self, id: str, classification: int, before: Row | None, **fields: Any) -> Row:
        if before:
            status = "written" if before.night == self._night.day and before.status == "written" else "reinforced"
            row = self._night.following(before, status=status, reason="It came up again.", **fields)
        else:
            row = self._night.row("intention", id, classification, **fields)
        self.rows[id] = self._open[id] = row
        return row

    def _close(self, row: Row, status: Status, reason: str, **changes: Any) -> None:
        self._open.pop(row.subject, None)
        self.rows[row.subject] = self._night.following(row, status=status, reason=reason, **changes)
