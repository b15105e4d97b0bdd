from automem_api.index.embedded import OPTIMISE_AFTER_CHANGES
from tests.support.waiting import eventually
from tests.support.world import started

BATCH = 500


def test_a_server_that_is_never_idle_optimises_its_index_and_loses_no_change_by_it(settings):
    with started(settings) as world:
        doomed, index, cursors = world.api.store("The gate code is quokka."), world.service.index, []
        for first in range(0, OPTIMISE_AFTER_CHANGES, BATCH):
            filler = [{"content": f"Filler {first + n}", "embedding": [1.0] * 384} for n in range(BATCH)]
            world.api.request("POST", "/memory/batch", {"memories": filler})

        def write_until(optimising):
            def reached():
                is_reached = index.is_optimising == optimising
                cursors.append(index.cursor(world.space))
                world.api.store(f"Closed ticket {len(cursors)}.")
                return is_reached

            eventually(reached, f"is_optimising is {optimising}")

        write_until(optimising=True)
        world.api.delete(doomed)
        write_until(optimising=False)

        assert cursors == sorted(cursors)
        (folder,) = (settings.home / "index").iterdir()
        assert (folder / "turn").read_text().startswith("1 ")
        assert "The gate code is quokka." not in world.recalled("quokka")
        assert world.recalled(f"ticket {len(cursors)}")[0] == f"Closed ticket {len(cursors)}."
        assert world.api.request("GET", "/health")["vector_count"] == OPTIMISE_AFTER_CHANGES + len(cursors)
