"""How records are laid out in either store: the whole record as JSON, beside the columns that it is found by."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from typing import Any, TypeGuard

import msgspec

from automem_core.errors import Misconfigured
from automem_core.graph.protocol import R, Range
from automem_core.memory import Memory, Record
from automem_core.records import (
    FORMAT_VERSION,
    Answer,
    Edge,
    Event,
    Projection,
    Report,
    Row,
    Space,
    Token,
    Tombstone,
    Totals,
)


@dataclass(frozen=True)
class Table:
    name: str
    # Attributes of the record. Every table also has `space`, `id` and `body`; every index begins with `space`.
    indexed: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    has_vector: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return ("space", "id", *self.indexed, *self.plain)


TABLES: dict[type[Record], Table] = {
    Memory: Table(
        "Memory",
        indexed=(
            "kind",
            "core",
            "fingerprint",
            "fresh_on",
            "stale_on",
            "sequence",
            "change",
            "timestamp",
            "importance",
        ),
        plain=(
            "type",
            "confidence",
            "clearance",
            "late",
            "echo",
            "episodic",
            "known_from",
            "t_valid",
            "current_until",
            "updated_at",
            "text",
        ),
        lists=("tag_keys",),
        has_vector=True,
    ),
    Edge: Table("Edge", indexed=("source", "target"), plain=("type", "strength", "classification")),
    Event: Table("Event", indexed=("subject", "fresh_on", "kind"), plain=("late",)),
    Row: Table(
        "NightRow",
        indexed=("subject", "about", "night", "stage"),
        plain=("kind", "status", "classification"),
        lists=("cites",),
        has_vector=True,
    ),
    Report: Table("Report", indexed=("night",), plain=("stage", "recipe")),
    Answer: Table("Answer", lists=("cites",)),
    Tombstone: Table("Tombstone", indexed=("change",)),
    Space: Table("Space", plain=("due", "counter")),
    Token: Table("Token"),
    Totals: Table("Totals"),
    Projection: Table("Projection"),
}


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise Misconfigured(
            f"The store has format version {version}, and this automem reads up to {FORMAT_VERSION}. "
            "Upgrade automem; the store was not touched."
        )


def cell(value: Any) -> Any:
    """Times become text of one width, which sorts rightly and is readable in a database browser."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    return value.isoformat() if isinstance(value, date) else value


def is_collection(condition: object) -> TypeGuard[Collection[Any]]:
    return isinstance(condition, Collection) and not isinstance(condition, str)


def comparisons(condition: object) -> Iterator[tuple[str, Any]]:
    """A value or a `Range` as operators and operands, which SQL and Cypher spell alike."""
    if not isinstance(condition, Range):
        yield "=", cell(condition)
        return
    bounds = {">": condition.above, ">=": condition.at_least, "<": condition.below, "<=": condition.at_most}
    yield from ((operator, cell(bound)) for operator, bound in bounds.items() if bound is not None)


def by_table(records: Iterable[Record]) -> dict[Table, list[Record]]:
    grouped: dict[Table, list[Record]] = {}
    for record in records:
        grouped.setdefault(TABLES[type(record)], []).append(record)
    return grouped


def encode(table: Table, record: Any) -> dict[str, Any]:
    cells = {name: cell(getattr(record, name)) for name in table.columns}
    if table.has_vector:
        cells["vector"] = record.vector
        record = msgspec.structs.replace(record, vector=b"")
    return cells | {"body": msgspec.json.encode(record).decode()}


def decode(record: type[R], body: str, vector: bytes | None = None) -> R:
    decoded: R = _decoder(record).decode(body)
    if vector:
        msgspec.structs.force_setattr(decoded, "vector", bytes(vector))
    return decoded


@cache
def _decoder(record: type[Any]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(record)
