"""Counts recalls in memory and writes them a moment later, so that no recall waits for a disk."""

import threading
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from automem_core.days import Calendar
from automem_core.errors import Unavailable
from automem_core.graph import Graph
from automem_core.ledger import writing
from automem_core.memory import Memory
from automem_core.records import Event


class RecallCounter:
    def __init__(self, graph: Graph, calendar: Calendar) -> None:
        self._graph = graph
        self._calendar = calendar
        self._held: dict[str, list[tuple[str, datetime]]] = {}
        self._holding = threading.Lock()
        self._flushing = threading.Lock()

    def count(self, space: str, ids: Iterable[str], at: datetime) -> None:
        if recalls := [(id, at) for id in ids]:
            with self._holding:
                self._held.setdefault(space, []).extend(recalls)

    def flush(self) -> None:
        with self._flushing:
            for space in list(self._held):
                with self._holding:
                    recalls = self._held.pop(space)
                try:
                    self._write(space, recalls)
                except Unavailable:
                    with self._holding:
                        self._held.setdefault(space, [])[:0] = recalls
                    raise

    def _write(self, space: str, recalls: list[tuple[str, datetime]]) -> None:
        # One event for each memory and day, however often it is recalled.
        keys = [f"recalled {id} {self._calendar.day_of(at)}" for id, at in recalls]
        counts, latest = Counter(keys), dict(zip(keys, recalls, strict=True))
        with writing(self._graph, space, self._calendar) as ledger:
            counts.update({event.id: event.count for event in ledger.tx.find(Event, id=list(latest))})
            present = {id for (id,) in ledger.tx.values(Memory, ["id"], id={id for id, _ in recalls})}
            ledger.tx.put(
                Event(space=space, id=key, kind="recalled", subject=id, at=at, count=counts[key])
                for key, (id, at) in latest.items()
                if id in present
            )
            ledger.settle(present)
