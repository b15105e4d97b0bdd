"""The process that brings the embedded index's resting shard up to date, and optimises it."""

import os
import pickle
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from automem_api.index.follower import advance
from automem_api.index.shard import Shard
from automem_core.graph import open_graph
from automem_core.settings import Settings


def optimise(settings: Settings, folder: Path, dimension: int) -> None:
    # A killed API leaves its optimiser running, and the next one's must wait for it.
    with FileLock(folder.with_suffix(".lock")):
        unfinished = folder.with_suffix(".unfinished")
        if unfinished.exists():
            shutil.rmtree(folder, ignore_errors=True)
        unfinished.touch()
        graph, shard = open_graph(settings), Shard(folder, dimension)
        for space in graph.spaces():
            counter = graph.counter(space.id)
            if shard.cursor(space.id) > counter:
                shard.clear(space.id)
            while (cursor := shard.cursor(space.id)) < counter:
                shard.apply(space.id, *advance(graph, space.id, cursor, counter))
        shard.optimise()
        shard.close()
        graph.close()
        unfinished.unlink()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    optimise(*pickle.load(sys.stdin.buffer))
