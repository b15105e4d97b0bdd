import logging

import pytest

from automem_api.logs import configure_logs
from automem_core.embedding import open_embedder
from automem_core.settings import Settings
from tests.support.command import Automem
from tests.support.model import scripted_model
from tests.support.stores import empty_neo4j
from tests.support.world import ADMIN_TOKEN, TOKEN, at, started

configure_logs(logging.ERROR)


@pytest.fixture(scope="session")
def embedder():
    return open_embedder(Settings())


def _server(home, **stores):
    with started(Settings(home=home, api_token=TOKEN, admin_token=ADMIN_TOKEN, **stores)) as server:
        yield server


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    yield from _server(tmp_path_factory.mktemp("sqlite"))


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    yield from _server(tmp_path_factory.mktemp("neo4j"), **empty_neo4j())


def _new_space(server):
    server.clock.now = at(1)
    return server.elsewhere()


@pytest.fixture(params=["sqlite", "neo4j"])
def world(request):
    """An empty space, on each graph store in turn."""
    return _new_space(request.getfixturevalue(f"{request.param}_server"))


@pytest.fixture
def embedded(sqlite_server):
    """An empty space, for what does not depend on the graph store."""
    return _new_space(sqlite_server)


@pytest.fixture
def settings(tmp_path):
    """For a test that starts a server of its own."""
    return Settings(home=tmp_path / "home", api_token=TOKEN, admin_token=ADMIN_TOKEN)


@pytest.fixture
def model():
    with scripted_model() as scripted:
        yield scripted


@pytest.fixture
def automem(tmp_path):
    return Automem(tmp_path / "home")
