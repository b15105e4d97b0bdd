import pytest

from tests.support.command import Automem
from tests.support.world import ADMIN_TOKEN, TOKEN


@pytest.fixture
def automem(settings):
    """The command, on the same home as the `settings` fixture."""
    return Automem(settings.home, AUTOMEM_API_TOKEN=TOKEN, ADMIN_API_TOKEN=ADMIN_TOKEN)
