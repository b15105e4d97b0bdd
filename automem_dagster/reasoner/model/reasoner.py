"""The model-backed side of the `Reasoner` seam. Every answer is checked against its sources before it is kept."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from automem_core.days import Calendar
from automem_core.derived import LEAST_EVIDENCE
from automem_core.embedding import Embedder, Vector, likeness, matrix
from automem_core.memory import Memory, in_time_order
from automem_core.records import Row
from automem_core.text import grammar
from automem_dagster.reasoner.local.change import Finding
from automem_dagster.reasoner.local.themes import most_typical
from automem_dagster.reasoner.model import prompts
from automem_dagster.reasoner.protocol import Behaviour, Collision, Rejected, Schema

P = TypeVar("P", bound=prompts.Prompt)

# Twelve notes of this length fit the 4,096 tokens that small local models are served with.
TYPICAL_SHOWN = 8
LATEST_SHOWN = 4
NOTE_LENGTH = 600
# A statement that is less like a source than this is about something else.
ON_TOPIC = 0.2


class Ask(Protocol):
    def __call__(self, prompt: type[P], data: dict[str, Any], sources: Iterable[str]) -> P: ...


class ModelReasoner:
    def __init__(self, ask: Ask, model: str, calendar: Calendar, embedder: Embedder, baseline: float) -> None:
        self.method = f"model ({model})"
        self._ask = ask
        self._calendar = calendar
        self._embedder = embedder
        self._baseline = baseline

    def judge(self, older: Memory, newer: Memory, similarity: float) -> Finding | None:
        answer = self._ask(
            prompts.Judgement,
            {"older": self._note(older), "newer": self._note(newer)},
            older.text_sources + newer.text_sources,
        )
        if answer.relation == "independent":
            return None
        if answer.relation == "repeats" and _particulars(older.text) != _particulars(newer.text):
            raise Rejected("It would merge notes whose numbers, dates or polarity differ.")
        return Finding(answer.relation, answer.reason)

    def induce(self, members: Sequence[Memory], commonness: Mapping[str, float]) -> Schema | None:
        chosen = {member.id: member for member in (*most_typical(members)[:TYPICAL_SHOWN], *members[-LATEST_SHOWN:])}
        shown = sorted(chosen.values(), key=in_time_order)
        notes = [{"number": number, **self._note(member)} for number, member in enumerate(shown, 1)]
        answer = self._ask(prompts.Induction, {"notes": notes}, _sources(shown))
        if not answer.found:
            return None
        if not set(answer.evidence) <= set(range(1, len(shown) + 1)):
            raise Rejected("It cites a note that it was not shown.")
        cited = {shown[number - 1].id for number in answer.evidence}
        on_topic = self._likeness(answer.statement, members) >= ON_TOPIC
        evidence = [
            m.id for m, fits in zip(members, on_topic, strict=True) if fits and (m.id in cited or m.id not in chosen)
        ]
        if len(cited.intersection(evidence)) < LEAST_EVIDENCE:
            raise Rejected("Too few of the notes that it cites bear it out.")
        return Schema(
            answer.title.strip(), answer.statement.strip(), tuple(evidence), tuple(member.id for member in shown)
        )

    def foresee(self, pattern: Row, evidence: Sequence[Memory]) -> str | None:
        latest = evidence[-LATEST_SHOWN:]
        data = {"pattern": pattern.text, "notes": [self._note(memory) for memory in latest]}
        answer = self._ask(prompts.Foresight, data, [pattern.subject, *pattern.cites, *_sources(latest)])
        if answer.found and self._likeness(answer.intention, evidence).max() < ON_TOPIC:
            raise Rejected("It has nothing to do with the Pattern's evidence.")
        return answer.intention.strip() if answer.found else None

    def restate(self, pattern: Row, evidence: Sequence[Memory]) -> Behaviour | None:
        answer = self._ask(prompts.Restatement, {"pattern": pattern.text}, [pattern.subject, *pattern.rests_on])
        if answer.found and not answer.behaviour.strip():
            raise Rejected("It is empty.")
        return Behaviour(answer.behaviour.strip()) if answer.found else None

    def collide(self, patterns: Sequence[Row], behaviours: Sequence[Row]) -> Collision | None:
        sources = [id for pattern in patterns for id in (pattern.subject, *pattern.rests_on)]
        answer = self._ask(prompts.Comparison, {"patterns": [pattern.text for pattern in patterns]}, sources)
        if answer.relation == "none":
            return None
        if self._likeness(answer.statement, [*patterns, *behaviours]).max() < ON_TOPIC:
            raise Rejected("It has nothing to do with the Patterns.")
        return Collision(answer.statement.strip(), conflict=answer.relation == "conflict")

    def _note(self, memory: Memory) -> dict[str, str]:
        return {"date": self._calendar.local(memory.last_said).date().isoformat(), "text": memory.text[:NOTE_LENGTH]}

    def _likeness(self, text: str, sources: Sequence[Memory | Row]) -> Vector:
        if not text.strip():
            return np.zeros(len(sources), np.float32)
        return likeness(matrix([source.vector for source in sources]) @ self._embedder.embed(text), self._baseline)


def _sources(memories: Iterable[Memory]) -> list[str]:
    return [id for memory in memories for id in memory.text_sources]


def _particulars(text: str) -> tuple[object, ...]:
    return sorted(grammar.numbers(text)), sorted(grammar.dates(text)), grammar.is_negated(text)
