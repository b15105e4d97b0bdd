"""What every asset does: run its stage for each space, and tell Dagster how that went."""

import traceback
from collections.abc import Callable
from contextvars import ContextVar

import dagster as dg
from msgspec.structs import replace

from automem_core.agenda import pending_nights
from automem_core.days import system_clock
from automem_core.errors import AutomemError, Unavailable
from automem_core.records import SYSTEM, UPSTREAM, Stage, Totals
from automem_dagster import checks
from automem_dagster.metadata import Digest
from automem_dagster.reasoner.protocol import CeilingReached
from automem_dagster.resources import Sleeper
from automem_dagster.stages.run import Run
from automem_dagster.stages.running import Done, Scope, run_stage

RETRIES = dg.RetryPolicy(max_retries=2, delay=2, backoff=dg.Backoff.EXPONENTIAL, jitter=dg.Jitter.PLUS_MINUS)

# Lets a caller in the same process, such as the command line's progress bar, follow a run.
watcher: ContextVar[Callable[[Done], None] | None] = ContextVar("watcher", default=None)


def sleep(context: dg.AssetExecutionContext, sleeper: Sleeper, stage: Stage) -> dg.MaterializeResult[None]:
    run, nights = sleeper.run, context.partition_key_range
    scope, digest = sleeper.scope(nights.start, nights.end), Digest(run.settings.preview_clearance)
    spaces, failures, stopped = scope.spaces(run), {}, False
    for space in spaces:
        try:
            for done in run_stage(run, stage, space.id, scope):
                digest.add(done)
                if watch := watcher.get():
                    watch(done)
        except CeilingReached:
            stopped = True
        except Exception as error:  # noqa: BLE001 (one space must not stop the others)
            failures[space.id] = error
            context.log.error(
                f"Space {space.id}: {_explained(error)}\n{''.join(traceback.format_tb(error.__traceback__)[-3:])}"
            )

    passing = any(isinstance(error, Unavailable) for error in failures.values())
    causes = {space: _explained(error) for space, error in failures.items()}
    if failures and (len(failures) == len(spaces) or (passing and context.retry_number < RETRIES.max_retries)):
        raise dg.Failure(checks.summary(causes), allow_retries=passing)
    if stopped:
        context.log.warning("Stopped at AUTOMEM_MAX_MODEL_CALLS. The next run goes on from here.")
    if not any(stage in parents for parents in UPSTREAM.values()):
        _note_good_night(run, scope)
    for key in context.partition_keys:
        context.add_asset_metadata(digest.of_night(key, last=key == nights.end, stopped=stopped), partition_key=key)
    return dg.MaterializeResult(check_results=checks.results(stage, causes, digest))


def _explained(error: Exception) -> str:
    # Another exception's message could quote a memory, and DELETE cannot reach Dagster's log.
    return str(error) if isinstance(error, AutomemError) else f"Unexpected {type(error).__name__}."


def _note_good_night(run: Run, scope: Scope) -> None:
    if not pending_nights(run.graph, scope.last):
        with run.graph.write(SYSTEM) as tx:
            tx.put([replace(next(iter(tx.find(Totals)), Totals()), last_good_night=system_clock())])
