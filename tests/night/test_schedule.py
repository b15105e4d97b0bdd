import dagster as dg

from automem_dagster.definitions import defs
from tests.support.stories import RUNS, daily
from tests.support.world import at, started


def test_the_schedule_catches_up_missed_nights_in_one_run_and_replays_none(settings, monkeypatch):
    monkeypatch.setenv("AUTOMEM_HOME", str(settings.home))
    with started(settings) as world, dg.instance_for_test() as instance:
        daily(world, RUNS[:3], first=2)
        context = dg.build_schedule_context(instance, at(7, 0, 30), repository_def=defs.get_repository_def())
        (request,) = defs.resolve_schedule_def("nightly").evaluate_tick(context).run_requests
        result = defs.resolve_job_def("night").execute_in_process(request.run_config, instance, tags=request.tags)

        nights = [
            event.partition
            for event in result.get_asset_materialization_events()
            if event.asset_key.path == ["patterns"]
        ]
        assert sorted(nights) == [f"2025-03-0{n}" for n in range(4, 9)]
        assert all(check.passed for check in result.get_asset_check_evaluations())
        assert len(world.api.patterns(as_of=at(7))) == 1
        assert request.run_config["resources"]["sleeper"]["config"]["redo"] is False
        assert "km" not in str([event.message for event in instance.all_logs(result.run_id)])
