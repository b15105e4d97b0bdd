"""A timeline's compressed summary: where it began, where it turned, and where it stands."""

from collections.abc import Sequence

from automem_core.days import Calendar
from automem_core.memory import Memory
from automem_dagster.reasoner.local.themes import gist

MOST_BEATS = 5
LATEST_BEATS = 2
BEAT_LENGTH = 90


def narrate(entries: Sequence[Memory], theme: Sequence[str], calendar: Calendar) -> str:
    last = len(entries) - 1
    turns = [n for n, entry in enumerate(entries) if entry.standing.predecessors]
    spread = [round(last * part / (MOST_BEATS - 1)) for part in range(1, MOST_BEATS - 1)]
    by_interest = [0, *range(last, last - LATEST_BEATS, -1), *reversed(turns), *spread]
    beats = sorted(list(dict.fromkeys(n for n in by_interest if n >= 0))[:MOST_BEATS])

    told: list[str] = []
    for before, n in zip([-1, *beats], beats, strict=False):
        entry = entries[n]
        if n - before > 1:
            told.append(f"(+{n - before - 1})")
        mark = " [since revised]" if entry.standing.successor else ""
        told.append(f"{calendar.local(entry.timestamp).date()}: {gist(entry.text, theme, BEAT_LENGTH)}{mark}")
    story = " → ".join(told)
    return f"{', '.join(theme)}: {story}" if theme else story
