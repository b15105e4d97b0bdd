"""The `automem` command, as a real process."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "automem_cli"]


class Automem:
    def __init__(self, home, **environment):
        self.home = home
        self.environment = os.environ | {"AUTOMEM_HOME": str(home), "COLUMNS": "200"} | environment

    def __call__(self, *arguments, input=None, **environment):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment | environment, input=input, capture_output=True, text=True, timeout=400
        )

    def json(self, *arguments, **environment):
        finished = self(*arguments, "--json", **environment)
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    def history(self):
        """Dagster's record of its runs."""
        import dagster as dg

        return dg.DagsterInstance.from_config(str(self.home / "dagster"))

    @contextmanager
    def running(self, *arguments, until=r"API +(http://\S+)", **environment):
        """Yields the process, with what it printed up to `until` as `said` and the API's address as `url`."""
        command = [*COMMAND, *map(str, arguments)]
        self.home.mkdir(parents=True, exist_ok=True)
        with (
            (self.home.parent / f"{self.home.name}.log").open("a") as log,
            subprocess.Popen(
                command, env=self.environment | environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process,
        ):
            try:
                process.said = ""
                while not re.search(until, process.said):
                    line = process.stdout.readline()
                    assert line, f"It ended early. See {log.name}"
                    process.said += line
                process.url = re.search(r"API +(http://\S+)", process.said)[1]
                yield process
            finally:
                process.terminate()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
