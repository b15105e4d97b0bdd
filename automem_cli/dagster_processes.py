"""Dagster's webserver and daemon, as children of `automem up`."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import httpx
import psutil

from automem_core.errors import Misconfigured
from automem_core.settings import Settings
from automem_dagster.instance import prepare_home

START_SECONDS = 180
STOP_SECONDS = 8
POLL_SECONDS = 0.25


class DagsterProcesses:
    def __init__(self, children: list[subprocess.Popen[bytes]], url: str, log: Path) -> None:
        self._children = children
        self._url = url
        self._log = log

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self._check()
            with suppress(httpx.TransportError):
                if httpx.get(f"{self._url}/server_info", trust_env=False).is_success:
                    return
        raise Misconfigured(f"Dagster did not start within {START_SECONDS} s. See {self._log}")

    def watch(self) -> None:
        while True:
            self._check()

    def _check(self) -> None:
        time.sleep(POLL_SECONDS)
        if any(child.poll() is not None for child in self._children):
            raise Misconfigured(f"Dagster stopped. See {self._log}")


@contextmanager
def running_dagster(settings: Settings, port: int) -> Iterator[DagsterProcesses]:
    home = prepare_home(settings)
    # Two processes that create the instance's tables at once trip over each other.
    dg.DagsterInstance.from_config(str(home)).dispose()
    environment = os.environ | {"DAGSTER_HOME": str(home), "AUTOMEM_HOME": str(settings.home)}
    # By module, as `dagster dev` starts them: their scripts need not be on PATH.
    commands = (["dagster_webserver", "--host", "127.0.0.1", "--port", str(port)], ["dagster._daemon", "run"])
    with (home / "dagster.log").open("wb") as log:
        children = [
            subprocess.Popen(
                [sys.executable, "-m", *command, "--workspace", "workspace.yaml"],
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            for command in commands
        ]
    try:
        yield DagsterProcesses(children, f"http://127.0.0.1:{port}", home / "dagster.log")
    finally:
        _stop(children)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    """Their code servers and runs too, which would otherwise outlive them."""
    processes = []
    for child in children:
        with suppress(psutil.NoSuchProcess):
            processes += [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                end(process)
        processes = psutil.wait_procs(processes, STOP_SECONDS)[1]
