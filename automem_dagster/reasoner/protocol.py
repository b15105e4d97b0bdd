"""Every judgement that a night asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from automem_core.memory import Memory
from automem_core.records import Row
from automem_dagster.reasoner.local.change import Finding


class Rejected(Exception):
    """A model's answer failed its checks. That is never the same as its finding nothing."""


@dataclass(frozen=True)
class Schema:
    title: str
    statement: str
    evidence: tuple[str, ...]
    rests_on: tuple[str, ...]


@dataclass(frozen=True)
class Behaviour:
    """A Pattern without its domain. The local reasoner also names the axis, and says if this is its far end."""

    statement: str
    axis: str = ""
    opposite: bool = False


@dataclass(frozen=True)
class Collision:
    statement: str
    conflict: bool


class Reasoner(Protocol):
    """Each method returns None where it finds nothing."""

    method: str

    def judge(self, older: Memory, newer: Memory, similarity: float) -> Finding | None:
        """Whether the newer replaces, repeats or conflicts with the older."""

    def induce(self, members: Sequence[Memory], commonness: Mapping[str, float]) -> Schema | None:
        """The pattern behind a cluster's current members, oldest first. `commonness` is of words in the space."""

    def foresee(self, pattern: Row, evidence: Sequence[Memory]) -> str | None:
        """Something that is likely to matter next, given a Pattern."""

    def restate(self, pattern: Row, evidence: Sequence[Memory]) -> Behaviour | None: ...

    def collide(self, patterns: Sequence[Row], behaviours: Sequence[Row]) -> Collision | None:
        """The core that Patterns from different domains share, or the conflict between them."""
