"""The process that brings the embedded index's resting shard up to date, and optimises it."""

import os
import pickle
import shutil
import sys
from pathlib import Path

from filelock import FileLock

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
        shard.level_with(graph)
        shard.optimise()
        # What is left after this, the API applies while recalls wait.
        shard.level_with(graph)
        shard.close()
        graph.close()
        unfinished.unlink()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    optimise(*pickle.load(sys.stdin.buffer))
