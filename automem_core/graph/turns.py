"""First come, first served, for one process's writers to a space."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Then a writer goes ahead regardless. Behind a frozen process, each would otherwise wait out all time-outs before it.
QUEUE_SECONDS = 5


class Turns:
    """Only an order, not a lock. Neo4j grants its locks in none, so on a busy space one writer could starve."""

    def __init__(self) -> None:
        self._last: dict[str, threading.Event] = {}
        self._joining = threading.Lock()

    @contextmanager
    def take(self, space: str) -> Iterator[None]:
        done = threading.Event()
        with self._joining:
            ahead, self._last[space] = self._last.get(space), done
        try:
            if ahead:
                ahead.wait(QUEUE_SECONDS)
            yield
        finally:
            done.set()
