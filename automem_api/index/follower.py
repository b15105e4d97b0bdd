"""Keeps the index level with the graph, by following each space's change counter."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from automem_api.index.points import is_indexed, point_of
from automem_api.index.protocol import Index, Point
from automem_core.errors import IndexUnavailable
from automem_core.graph import Graph, Range
from automem_core.memory import Memory
from automem_core.records import Tombstone

# Small enough that applying one does not keep a recall waiting.
PAGE = 200
# How long a recall waits for a rebuild before it falls back on the graph.
PATIENCE_SECONDS = 5.0


def advance(graph: Graph, space: str, cursor: int, counter: int) -> tuple[list[Point], list[str], int]:
    """The next page of changes: the points to write, the ids to remove, and the cursor after them."""
    with graph.read(space) as tx:
        memories = tx.find(Memory, change=Range(above=cursor, at_most=counter), order=["change"], limit=PAGE)
        reached = memories[-1].change if len(memories) == PAGE else counter
        deleted = [id for (id,) in tx.values(Tombstone, ["id"], change=Range(above=cursor, at_most=reached))]
    points = [point_of(memory) for memory in memories if is_indexed(memory)]
    return points, deleted + [memory.id for memory in memories if not is_indexed(memory)], reached


class Follower:
    def __init__(self, graph: Graph, index: Index) -> None:
        self._graph = graph
        self.index = index
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        # Only a hint for the background sweep. The index itself says how far it is.
        self._level_at: dict[str, int] = {}

    def catch_up(self, space: str, patience: float | None = PATIENCE_SECONDS) -> None:
        """Returns when everything written before the call is in the index."""
        began = time.monotonic()
        with self._watching():
            counter = self._graph.counter(space)
            while not self._step(space, counter):
                if patience is not None and time.monotonic() - began > patience:
                    raise IndexUnavailable("The index is being rebuilt.")
        self._level_at[space] = counter

    def rebuild(self, space: str) -> None:
        with self._locks[space]:
            self.index.clear(space)
        self.catch_up(space, patience=None)

    def lag(self, space: str) -> int:
        return max(0, self._graph.counter(space) - self.index.cursor(space))

    def sweep(self) -> int:
        """Follow the spaces that changed unasked, as by a night, for a while. Returns the changes left to follow."""
        spaces, began = self._graph.spaces(), time.monotonic()
        with self._watching():
            for space in spaces:
                if self._level_at.get(space.id) != space.counter and time.monotonic() - began < PATIENCE_SECONDS:
                    self.catch_up(space.id)
            if not (behind := self.total_lag()):
                self.index.tend(sum(space.counter for space in spaces))
        return behind

    def total_lag(self) -> int:
        return sum(max(0, space.counter - self._level_at.get(space.id, 0)) for space in self._graph.spaces())

    def _step(self, space: str, counter: int) -> bool:
        with self._locks[space]:
            cursor = self.index.cursor(space)
            if cursor > counter and cursor > self._graph.counter(space):
                # The graph went back in time, as when its file is restored from a copy.
                self.index.clear(space)
                cursor = 0
            if cursor < counter:
                points, removed, cursor = advance(self._graph, space, cursor, counter)
                self.index.apply(space, points, removed, cursor)
        return cursor >= counter

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except IndexUnavailable:
            self._level_at.clear()
            raise
