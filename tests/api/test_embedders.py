import shutil
import zlib

import pytest

from automem_api.reindexing import reindex
from automem_api.service import Service
from automem_core.errors import Misconfigured
from automem_core.text.keywords import keywords
from tests.support.command import free_port
from tests.support.stories import RUNS, daily
from tests.support.world import started


def remote(settings, model, size):
    def embed(text):
        buckets = [zlib.crc32(word.encode()) % size for word in keywords(text)]
        return [float(buckets.count(n)) + 0.01 for n in range(size)]

    model.embed = embed
    return settings.model_copy(update={"embedding_url": model.url, "embedding_model": "scripted"})


@pytest.mark.parametrize("size", [64, 384])
def test_another_embedder_is_refused_until_the_store_is_reindexed(settings, model, size):
    with started(settings, space="s") as world:
        daily(world, RUNS[:3], tags=["sport"])
        world.sleep(1, 3)
    other = remote(settings, model, size)
    with pytest.raises(Misconfigured, match="automem reindex"):
        Service(other)
    assert reindex(other, lambda done: None) == 5
    with started(other, world.clock, "s") as world:
        results = world.api.recall("breakfast", tags="sport")
        assert (len(results), min(result["score_components"]["vector"] for result in results) > 0) == (4, True)
    assert len(list((settings.home / "index").iterdir())) == 1


def test_a_model_can_come_from_a_folder(settings, tmp_path, embedder):
    embedder.load()
    snapshot = next(settings.models_dir.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*"))
    shutil.copytree(snapshot, tmp_path / "model")
    with started(settings.model_copy(update={"embedding_model": str(tmp_path / "model")})) as world:
        world.note(1, "Maya is allergic to shellfish.", "The piano was tuned.")
        assert world.recalled("seafood")[0] == "Maya is allergic to shellfish."


def test_with_the_embedding_endpoint_down_recall_scans_and_a_store_is_refused(settings, model):
    with started(remote(settings, model, 64), space="s") as world:
        world.api.store("The families meet in Jürgen's garden.")
    down = settings.model_copy(
        update={"embedding_url": f"http://127.0.0.1:{free_port()}/v1", "embedding_model": "scripted"}
    )
    with started(down, space="s") as world:
        reply = world.api.request("GET", "/recall", query="family")
        assert (reply["count"], "embedding endpoint" in reply["degraded"]) == (1, True)
        assert world.http.post("/memory", json={"content": "More."}).status_code == 503
