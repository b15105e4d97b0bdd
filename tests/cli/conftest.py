import json

import pytest
from typer.testing import CliRunner

from automem_cli.main import app
from tests.support.world import ADMIN_TOKEN, TOKEN


class Cli:
    """The commands, run in this process against a test's server. Starting a process for each would take minutes."""

    def __init__(self, world):
        self._space = world.space
        self._environment = {"AUTOMEM_API_URL": world.url, "AUTOMEM_API_TOKEN": TOKEN, "ADMIN_API_TOKEN": ADMIN_TOKEN}

    def __call__(self, *arguments):
        arguments = [*map(str, arguments), "--space", self._space]
        return CliRunner().invoke(app, arguments, env=self._environment, catch_exceptions=False)

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)


@pytest.fixture
def cli():
    return Cli
