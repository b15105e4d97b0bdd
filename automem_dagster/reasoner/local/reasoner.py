"""The local side of the `Reasoner` seam."""

from collections.abc import Mapping, Sequence

from automem_core.days import Calendar
from automem_core.memory import Memory
from automem_core.records import Row
from automem_core.text import grammar
from automem_dagster.reasoner.local.behaviour import trait_of
from automem_dagster.reasoner.local.change import Finding, compare
from automem_dagster.reasoner.local.themes import quotes_of, share_only_a_subject, theme_of
from automem_dagster.reasoner.protocol import Behaviour, Collision, Schema

METHOD = "local (extractive)"


class LocalReasoner:
    method = METHOD

    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar

    def judge(self, older: Memory, newer: Memory, similarity: float) -> Finding | None:
        return compare(older.text, newer.text, similarity)

    def induce(self, members: Sequence[Memory], commonness: Mapping[str, float]) -> Schema | None:
        theme = theme_of(members, commonness)
        if share_only_a_subject(members, theme):
            return None
        quotes = " ".join(f"“{quote}”" for quote in quotes_of(members, theme))
        title = ", ".join(theme)
        days = sorted({self._calendar.local(member.timestamp).date() for member in members})
        if grammar.is_english(quotes):
            span = f"on {len(days)} days, {days[0]} to {days[-1]}" if len(days) > 1 else f"on {days[0]}"
            statement = (
                f"Recurring theme{title and f': {title}'} ({len(members)} memories {span}). For example: {quotes}"
            )
        else:
            # It can quote any language but write only English, so here it adds no words of its own.
            statement = f"{title} ({len(members)}×, {days[0]} – {days[-1]}): {quotes}".strip()
        ids = tuple(member.id for member in members)
        return Schema(title, statement, ids, ids)

    def foresee(self, pattern: Row, evidence: Sequence[Memory]) -> None:
        """What nobody has said cannot be extracted."""

    def restate(self, pattern: Row, evidence: Sequence[Memory]) -> Behaviour | None:
        trait = trait_of([memory.text for memory in evidence])
        return Behaviour(trait.statement, trait.axis, opposite=trait.pole < 0) if trait else None

    def collide(self, patterns: Sequence[Row], behaviours: Sequence[Row]) -> Collision | None:
        ways: dict[str, list[str]] = {}
        for pattern, behaviour in zip(patterns, behaviours, strict=True):
            ways.setdefault(behaviour.text, []).append(pattern.title or "another subject")
        told = [f"{way} ({'; '.join(subjects)})" for way, subjects in ways.items()]
        if len(told) > 1:
            return Collision(f"A conflict across domains: {', but '.join(told)}.", conflict=True)
        return Collision(f"Across domains: {told[0]}.", conflict=False)
