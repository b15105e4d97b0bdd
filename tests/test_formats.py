"""Data stored by a release opens, whole, in every later one. The files in `formats/` are never rewritten."""

import gzip
import json
from pathlib import Path

import pytest

from automem_core.records import FORMAT_VERSION
from tests.support.world import ADMIN_TOKEN, at, started

FORMATS = Path(__file__).parent / "formats"
released = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def assert_whole(world):
    world.clock.now = at(8)
    (blog,) = world.api.recall("Heroku", tags="blog")
    old = world.api.get(blog["history"][0]["id"])
    assert (blog["memory"]["content"], old["classification"]) == ("The blog is on Render.", 2)
    assert old["metadata"] == {"a": [1, None]}
    assert world.recalled("where does Dana live", limit=1, as_of=at(2)) == ["Dana lives in Braga."]
    edited = world.api.recall("5.5 km")[0]["id"]
    assert len(world.api.history(edited)["edits"]) == 1
    assert sorted(len(pattern["evidence"]) for pattern in world.api.patterns()) == [4, 5, 6]
    assert len(world.api.nights()) == 6
    world.note(7, "Ran 20 km before breakfast.")
    world.sleep(7)
    assert [len(p["evidence"]) for p in world.api.patterns() if "breakfast" in p["title"]] == [6]


@released
def test_a_released_store_opens(settings, version):
    settings.home.mkdir()
    (settings.home / "graph.sqlite").write_bytes(gzip.decompress((FORMATS / f"{version}.sqlite.gz").read_bytes()))
    with started(settings, space="released") as world:
        assert_whole(world)


@released
def test_a_released_archive_imports(world, version):
    _, *lines, _ = map(json.loads, gzip.decompress((FORMATS / f"{version}.jsonl.gz").read_bytes()).splitlines())
    world.api.request("POST", "/admin/restore", {"lines": lines, "into": world.space}, admin_token=ADMIN_TOKEN)
    assert_whole(world)
