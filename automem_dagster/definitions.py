import dagster as dg

from automem_dagster.assets import ASSETS
from automem_dagster.resources import Sleeper
from automem_dagster.schedules import night, nightly

defs = dg.Definitions(
    assets=ASSETS,
    jobs=[night],
    schedules=[nightly],
    resources={"sleeper": Sleeper()},
    # A process for each stage would cost seconds of start-up each, for work that runs in sequence anyway.
    executor=dg.in_process_executor,
)
