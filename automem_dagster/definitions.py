import dagster as dg

from automem_core.settings import load_settings
from automem_dagster.assets import ASSETS
from automem_dagster.executors import executor_for
from automem_dagster.resources import Sleeper
from automem_dagster.schedules import night, nightly

defs = dg.Definitions(
    assets=ASSETS,
    jobs=[night],
    schedules=[nightly],
    resources={"sleeper": Sleeper()},
    executor=executor_for(load_settings()),
)
