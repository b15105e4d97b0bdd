"""Waiting for another process."""

import time

import pytest

# Generous: it is only ever reached by a test that fails.
DEADLINE_SECONDS = 180


def eventually(condition, what):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Gave up waiting until {what}.")
        time.sleep(0.1)
    return value
