import pytest

from tests.support.world import at


def strength(world, id, number):
    return world.api.get(id, as_of=at(number))["strength"]


def test_facts_fade_over_months_and_events_over_weeks(embedded):
    fact, event = (embedded.api.store(text, emotion="neutral") for text in ("The kiln is electric.", "Fired the kiln."))
    assert strength(embedded, fact, 1) == strength(embedded, event, 1) == 1
    assert strength(embedded, fact, 181) == strength(embedded, event, 22) == 0.5


def test_emotion_and_connections_give_a_lasting_boost(embedded):
    plain, felt, linked = (embedded.api.store(f"Fired kiln {n}.", emotion=e) for n, e in enumerate((0, -0.9, 0)))
    for n in range(3):
        embedded.api.associate(linked, embedded.api.store(f"Glaze {n} is blue."), strength=1)
    assert [strength(embedded, id, 2000) for id in (plain, felt, linked)] == [0, 0.27, 0.2]
    assert strength(embedded, felt, 22) > 0.75


def test_use_resets_fading_from_its_own_date(world):
    id = world.api.store("The kiln is electric.", emotion=0)
    world.clock.now = at(181)
    world.recalled("is the kiln electric")
    assert world.api.get(id)["strength"] == 1
    assert strength(world, id, 180) == pytest.approx(0.5, abs=0.01)
    assert strength(world, id, 361) > 0.55
    curve = [point["strength"] for point in world.api.history(id)["strength"]]
    assert (curve[0], min(curve) < 0.55, curve[-1]) == (1, True, 1)


def test_many_recalls_on_one_day_strengthen_no_more_than_one(embedded):
    once, often = (
        embedded.api.store("The kiln is electric.", emotion=0),
        embedded.api.store("The van is a diesel.", emotion=0),
    )
    for query in ["electric kiln"] + ["diesel van"] * 20:
        embedded.recalled(query)
    assert [embedded.api.get(id)["recall_count"] for id in (once, often)] == [1, 20]
    assert strength(embedded, once, 200) == strength(embedded, often, 200)


def test_an_important_fact_outlasts_idle_days_however_often_nights_run(world):
    id = world.api.store("Blood group is O negative", importance=0.9)
    world.sleep(1, 400)
    once = strength(world, id, 401)
    world.sleep(400)
    assert strength(world, id, 401) == once
    assert world.recalled("blood group") == ["Blood group is O negative"]


def test_a_fact_confirmed_again_and_again_becomes_core_and_stops_fading(world):
    for number in (1, 2, 3):
        (id,) = world.note(number, "The kiln is electric.")
    world.sleep(1, 3)
    assert not world.api.get(id)["core"]
    world.api.confirm(id)
    world.sleep(4)
    assert (world.api.get(id)["core"], strength(world, id, 3000)) == (True, 1)
    assert "The kiln is electric." in world.api.context()
    world.api.restore(id)
    world.api.confirm(id)
    world.rewind(1)
    world.sleep(1, 6)
    assert not world.api.get(id)["core"]


def test_stale_trivia_leaves_recall_and_can_be_restored(world):
    stale, used, weighty = (
        world.api.store(text, importance=importance, emotion=0)
        for text, importance in (("Saw a red van.", 0.1), ("Heard a cuckoo.", 0.1), ("Signed the lease.", 0.5))
    )
    world.recalled("heard a cuckoo")
    world.sleep(1, 40)
    assert len(world.recalled("*")) == 3
    world.sleep(41, 50)
    assert {result["id"] for result in world.api.recall("*")} == {used, weighty}
    assert (world.api.get(stale)["archived"], "t_invalid" in world.api.get(stale)) == (True, False)
    world.api.restore(stale)
    world.rewind(1)
    world.sleep(1, 200)
    assert len(world.recalled("*")) == 3


def test_the_grace_period_counts_from_arrival(embedded):
    embedded.clock.now = at(400)
    embedded.api.store("Saw a red van.", importance=0.1, timestamp=at(1))
    embedded.sleep(1, 428)
    assert embedded.recalled("*") == ["Saw a red van."]
    embedded.sleep(429, 431)
    assert embedded.recalled("*") == []
