"""`decay_snapshot`: promotes what is confirmed again and again, and prunes what has gone stale.

Strength is a function of time, so nothing is written to make a memory fade. Only memories that something happened
to tonight, or whose day to go stale has come, are read.
"""

import polars as pl

from automem_core.memory import Memory
from automem_core.records import Row
from automem_core.strength import CONFIRMATIONS_FOR_CORE, stale_from, strength
from automem_dagster.stages.night import Night, Outcome

_COLUMNS = {
    "id": pl.String,
    "classification": pl.Int8,
    "strength": pl.Float64,
    "promote": pl.Boolean,
    "prune": pl.Boolean,
}


def decay(night: Night) -> Outcome:
    memories = {m.id: m for m in night.current([*night.changed, *(m.id for m in night.find(stale_on=night.day))])}
    frame = pl.DataFrame(
        [
            (m.id, m.classification, strength(m, night.end), _earns_core(m), _is_stale(night, m))
            for m in memories.values()
        ],
        schema=_COLUMNS,
        orient="row",
    )
    earning = frame.filter("promote")["id"].to_list()
    # One that a person has demoted has its row already, and gets no other.
    promoted = {
        id for id, row in night.latest("decay_snapshot", "promoted", subject=earning).items() if not row.withdrawn
    }
    rows = [_promotion(night, memories[id]) for id in earning if id not in promoted]
    return Outcome(rows + [_pruning(night, memories[id]) for id in frame.filter("prune")["id"]], frame)


def _earns_core(memory: Memory) -> bool:
    return memory.standing.confirmations >= CONFIRMATIONS_FOR_CORE and not (memory.episodic or memory.echo)


def _is_stale(night: Night, memory: Memory) -> bool:
    return (stale_from(memory) or night.end) < night.end


def _promotion(night: Night, memory: Memory) -> Row:
    reason = f"It was confirmed {memory.standing.confirmations} times."
    return night.row("promoted", memory.id, memory.classification, rests_on=(memory.id,), reason=reason)


def _pruning(night: Night, memory: Memory) -> Row:
    reason = f"It is of low importance, was never recalled, and has faded to {strength(memory, night.end):.2f}."
    return night.row("pruned", memory.id, memory.classification, rests_on=(memory.id,), reason=reason)
