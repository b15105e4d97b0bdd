"""The one resource: the stores, the reasoner, and which spaces a run is for."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import dagster as dg
from pydantic import Field, PrivateAttr

from automem_core.settings import load_settings
from automem_dagster.instance import mark_dead_runs
from automem_dagster.stages.run import Run
from automem_dagster.stages.running import Scope


class Sleeper(dg.ConfigurableResource["Sleeper"]):
    """Runs nights on the stores and the model that the environment names."""

    space: str | None = Field(default=None, description="Only this space. By default, every space with work to do.")
    redo: bool = Field(default=True, description="Run past nights again if memories or settings have changed.")
    shard: int = Field(default=0, description="Which share of the spaces to take, counted from 0.")
    shards: int = Field(default=1, description="Into how many shares the spaces are divided.")

    _run: Run = PrivateAttr()

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["Sleeper"]:
        settings, run_id = load_settings(), context.run.run_id if context.run else ""
        if context.instance and not settings.celery_broker:
            mark_dead_runs(context.instance, run_id)
        self._run = Run(settings, run_id)
        try:
            yield self
        finally:
            self._run.graph.close()

    @property
    def run(self) -> Run:
        return self._run

    def scope(self, first: str, last: str) -> Scope:
        return Scope(
            date.fromisoformat(first), date.fromisoformat(last), self.space, self.redo, self.shard, self.shards
        )
