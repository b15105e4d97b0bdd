"""Holding a night in the middle of a stage, so that a test can kill it there."""

import threading
from contextlib import contextmanager

from tests.support.waiting import DEADLINE_SECONDS


@contextmanager
def stalled(model, prompt):
    """The scripted model leaves the next such prompt unanswered. Yields an event that is set once it has come."""
    answer, first = model.answers[prompt], threading.Lock()
    asked, released = threading.Event(), threading.Event()

    def stall(data):
        if first.acquire(blocking=False):
            asked.set()
            released.wait(DEADLINE_SECONDS)
        return answer(data)

    model.answers[prompt] = stall
    try:
        yield asked
    finally:
        released.set()
        model.answers[prompt] = answer
