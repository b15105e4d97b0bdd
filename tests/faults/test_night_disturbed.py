import json
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import dagster as dg
import pytest

from automem_core.errors import Unavailable
from automem_dagster.sleeping import RETRIES
from automem_dagster.stages.lease import leased
from tests.support.command import COMMAND
from tests.support.histories import DAYS, EVERYTHING, state, write
from tests.support.model import Raw, echo_pattern
from tests.support.stalling import stalled
from tests.support.stories import RUNS
from tests.support.waiting import DEADLINE_SECONDS
from tests.support.world import at, day, started

SDK_TRIES = 3


def history_of(automem):
    return dg.DagsterInstance.from_config(str(automem.home / "dagster"))


def test_a_killed_night_is_finished_by_the_next_with_the_same_result(automem, settings, model):
    night = ["night", "--from", str(day(1)), "--to", str(day(DAYS)), "--space", "killed"]
    automem.environment |= model.environment | {"AUTOMEM_LEASE_SECONDS": "3"}
    with started(settings, space="killed") as world:
        write(world, EVERYTHING)
        for prompt in ("Judgement", "Induction"):
            with (
                stalled(model, prompt) as asked,
                subprocess.Popen([*COMMAND, *night], env=automem.environment) as process,
            ):
                reached = asked.wait(DEADLINE_SECONDS)
                process.kill()
            assert reached
            assert [space.id for space in world.service.graph.spaces() if space.lease] == ["killed"]
        assert automem.json(*night)["success"]

        undisturbed = world.elsewhere()
        write(undisturbed, EVERYTHING)
        undisturbed.sleep(1, DAYS, **model.settings)
        assert state(world) == state(undisturbed)
    with history_of(automem) as instance:
        assert [run.status.value for run in instance.get_runs(ascending=True)] == ["FAILURE", "FAILURE", "SUCCESS"]


def test_another_run_gives_up_on_a_held_space(embedded):
    with (
        embedded.run() as first,
        embedded.run(lease_seconds=0.1) as second,
        leased(first, embedded.space),
        pytest.raises(Unavailable, match="Another run is working"),
        leased(second, embedded.space),
    ):
        pass


def test_a_stage_outwaits_another_of_its_own_run(embedded):
    with embedded.run(lease_seconds=1) as first, embedded.run(lease_seconds=0.1) as second:
        second.id, order = first.id, []

        def follow():
            with leased(second, embedded.space):
                order.append("second")

        with ThreadPoolExecutor() as pool, leased(first, embedded.space):
            waiting = pool.submit(follow)
            time.sleep(0.6)
            order.append("first")
        waiting.result()
    assert order == ["first", "second"]


def test_a_troubled_model_is_retried_within_bounds_and_fails_only_its_own_space(automem, settings, model):
    timeout, tries = 3, Counter()

    def answer(data):
        trouble = data["notes"][0]["text"].split(":")[0]
        tries[trouble] += 1
        if trouble == "down":
            return Raw(503)
        if trouble == "limited" and tries[trouble] <= SDK_TRIES:
            return Raw(429)
        if trouble == "slow" and tries[trouble] == 1:
            time.sleep(timeout + 1)
        return echo_pattern(data)

    model.answers["Induction"] = answer
    with started(settings) as world:
        spaces = {name: replace(world, space=name) for name in ("down", "limited", "slow", "well")}
        for name, space in spaces.items():
            space.note(1, *(f"{name}: {text}" for text in RUNS[:3]))
        night = automem("night", day(1), "--json", AUTOMEM_MODEL_TIMEOUT=str(timeout), **model.environment)
        world.clock.now = at(2)
        assert [name for name, space in spaces.items() if space.api.patterns()] == ["limited", "slow", "well"]
        assert len(spaces["down"].recalled("breakfast")) == 3

    assert tries == {"down": SDK_TRIES * (1 + RETRIES.max_retries), "limited": SDK_TRIES + 1, "slow": 2, "well": 1}
    assert night.returncode == 1
    report = json.loads(night.stdout)
    assert report["errors"] == ["induced_schemas failed. Space down: The chat model is busy or down (HTTP 503)."]
    assert list(report["pending"]) == ["down"]
    with history_of(automem) as instance:
        checks = instance.all_logs(report["run_id"], of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = [entry.dagster_event.event_specific_data for entry in checks]
    assert [result.check_name for result in results if not result.passed] == ["every_space_slept"]


def test_a_wrong_key_is_named_and_not_retried(automem, settings, model):
    model.answers["Induction"] = lambda data: Raw(401, code="invalid_api_key")
    with started(settings) as world:
        world.note(1, *RUNS[:3])
    night = automem("night", day(1), **model.environment)
    assert night.returncode == 1
    assert "refused OPENAI_API_KEY" in night.stderr
    assert len(model.asked("Induction")) == 1


def test_a_memory_deleted_during_a_night_is_left_in_no_file(automem, settings, model):
    with started(settings) as world:
        doomed, *_ = world.note(1, "Ran 2 km before breakfast, past gate quokka5521.", *RUNS[:3])
        assert "quokka5521" in world.recalled("quokka5521")[0]

        def delete_and_quote(data):
            (quoted,) = (note["text"] for note in data["notes"] if "quokka5521" in note["text"])
            world.api.delete(doomed)
            return echo_pattern(data) | {"statement": f"Often: {quoted}"}

        model.answers["Induction"] = delete_and_quote
        assert automem.json("night", day(1), **model.environment)["success"]
        assert len(model.asked("Induction")) == 1

        # Another process reads them, since closing a file here would drop this one's SQLite locks on it.
        def files_with(text):
            return subprocess.run(["grep", "-rl", text, automem.home], capture_output=True, text=True).stdout.split()

        assert files_with(RUNS[0])
        assert files_with("quokka5521") == []
