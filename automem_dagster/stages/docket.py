"""Who judges each of a night's items, what that costs, and what has to wait for the next night."""

import hashlib
import json
from collections import Counter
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
from automem_dagster.stages.totals import paid_call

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
        self._cap = run.quality.caps.get(stage) if run.has_model else None
        self.waiting = waiting
        self.carried: dict[str, int] = {}
        self._judged = 0
        self._used: Counter[str] = Counter()

    @property
    def usage(self) -> Usage:
        return Usage(**self._used)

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
            self._used.update(rejected_answers=1)
            if attempt + 1 < ATTEMPTS:
                self.carried[key] = attempt + 1
            return None

    def _answer(self, attempt: int, prompt: type[P], data: dict[str, Any], sources: Iterable[str]) -> P:
        run, schema = self._run, prompt.model_json_schema()
        instructions = f"{PREAMBLE}\n\n{cleandoc(schema.pop('description'))}"
        message = json.dumps(data, ensure_ascii=False)
        asked = [run.settings.chat_model, run.settings.effort, instructions, schema, message, attempt]
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
        with run.graph.read(self._space) as tx:
            cached = tx.find(Answer, id=key)
        if cached:
            reply = cached[0].reply
            self._used.update(cached_answers=1)
        else:
            with paid_call(run.graph, run.id, run.settings.max_model_calls):
                reply, tokens = run.chat.complete(instructions, message, prompt.__name__, schema)
            self._used.update(model_calls=1, tokens=tokens)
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
