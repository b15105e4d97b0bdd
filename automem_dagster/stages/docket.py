"""Who judges each of a night's items, what that costs, and what has to wait for the next night."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial
from inspect import cleandoc
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from automem_core.records import Answer, Stage, Usage
from automem_dagster.reasoner.local.reasoner import LocalReasoner
from automem_dagster.reasoner.model.prompts import PREAMBLE
from automem_dagster.reasoner.model.reasoner import ModelReasoner, P
from automem_dagster.reasoner.protocol import Reasoner, Rejected
from automem_dagster.stages.run import Run, still_standing

T = TypeVar("T")

# After so many rejected answers, an item is left until it next changes.
ATTEMPTS = 3


@dataclass(frozen=True)
class Ruling(Generic[T]):
    found: T | None
    method: str


class Docket:
    def __init__(self, run: Run, space: str, day: date, stage: Stage, waiting: dict[str, int]) -> None:
        self._run = run
        self._space = space
        self._day = day
        self._cap = run.quality.caps.get(stage) if run.chat else None
        self.waiting = waiting
        self.carried: dict[str, int] = {}
        self._judged = self._cached = self._rejected = 0
        self._spent_before = run.spent

    @property
    def usage(self) -> Usage:
        calls, tokens = (now - before for now, before in zip(self._run.spent, self._spent_before, strict=True))
        return Usage(model_calls=calls, cached_answers=self._cached, rejected_answers=self._rejected, tokens=tokens)

    def goes_to_model(self, classification: int) -> bool:
        return self._cap is not None and classification <= self._run.settings.model_clearance

    def ask(self, key: str, classification: int, question: Callable[[Reasoner], T | None]) -> Ruling[T] | None:
        """None if there is no ruling tonight. The item is then carried over, under its key."""
        run = self._run
        if not self.goes_to_model(classification):
            local = LocalReasoner(run.calendar)
            return Ruling(question(local), local.method)
        attempt = self.waiting.get(key, 0)
        # Cached answers count too, or a replay would get further than the first run did.
        if self._judged == self._cap:
            self.carried.setdefault(key, attempt)
            return None
        self._judged += 1
        model = ModelReasoner(
            partial(self._answer, attempt), run.settings.chat_model, run.calendar, run.embedder, run.baseline
        )
        try:
            return Ruling(question(model), model.method)
        except Rejected:
            self._rejected += 1
            if attempt + 1 < ATTEMPTS:
                self.carried[key] = attempt + 1
            return None

    def _answer(self, attempt: int, prompt: type[P], data: dict[str, Any], sources: Iterable[str]) -> P:
        run, schema = self._run, prompt.model_json_schema()
        assert run.chat
        instructions = f"{PREAMBLE}\n\n{cleandoc(schema.pop('description'))}"
        message = json.dumps(data, ensure_ascii=False)
        key = hashlib.sha256(json.dumps([run.chat.model, instructions, schema, message, attempt]).encode()).hexdigest()
        with run.graph.read(self._space) as tx:
            cached = tx.find(Answer, id=key)
        if cached:
            self._cached += 1
        reply = cached[0].reply if cached else run.chat.complete(instructions, message, prompt.__name__, schema)
        if not cached:
            self._remember(Answer(space=self._space, id=key, reply=reply, cites=tuple(dict.fromkeys(sources))))
        try:
            return prompt.model_validate_json(reply)
        except ValidationError:
            raise Rejected("It was refused, cut off or malformed.") from None

    def _remember(self, answer: Answer) -> None:
        with self._run.graph.write(self._space) as tx:
            # A source that was deleted while the model wrote must not live on here.
            if still_standing(tx, answer.cites, self._day) == set(answer.cites):
                tx.put([answer])
