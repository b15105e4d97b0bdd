import pytest

from automem_core.settings import Settings
from tests.support.command import Automem
from tests.support.stores import as_environment
from tests.support.world import ADMIN_TOKEN, TOKEN


@pytest.fixture
def automem(settings):
    """The command, on the same home as the `settings` fixture."""
    return Automem(settings.home, AUTOMEM_API_TOKEN=TOKEN, ADMIN_API_TOKEN=ADMIN_TOKEN)


@pytest.fixture(params=["sqlite", "neo4j"])
def either_store(request, settings, automem):
    """Settings for each graph store in turn. The command uses it too."""
    stores = request.getfixturevalue("neo4j") if request.param == "neo4j" else {}
    automem.environment |= as_environment(stores)
    return Settings(**dict(settings) | stores)
