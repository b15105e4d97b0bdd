"""The one resource: which spaces a run is for."""

from datetime import date

import dagster as dg
from pydantic import Field

from automem_core.settings import load_settings
from automem_dagster.instance import mark_dead_runs
from automem_dagster.stages.running import Scope


class Sleeper(dg.ConfigurableResource["Sleeper"]):
    """Runs nights on the stores and the model that the environment names."""

    space: str | None = Field(default=None, description="Only this space. By default, every space with work to do.")
    redo: bool = Field(default=True, description="Run past nights again if memories or settings have changed.")
    shard: int = Field(default=0, description="Which share of the spaces to take, counted from 0.")
    shards: int = Field(default=1, description="Into how many shares the spaces are divided.")

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        # On a worker, this process is not the run's own.
        if context.instance and context.run and not load_settings().celery_broker:
            mark_dead_runs(context.instance, context.run.run_id)

    def scope(self, nights: dg.PartitionKeyRange) -> Scope:
        first, last = map(date.fromisoformat, nights)
        return Scope(first, last, self.space, self.redo, self.shard, self.shards)
