"""The index: a projection of the graph that finds memories by meaning and by word."""

from automem_api.index.protocol import Index
from automem_core.records import Projection
from automem_core.settings import Settings, revealed


def open_index(settings: Settings, projection: Projection) -> Index:
    """Nothing is touched until the first call, so an index that is down does not stop the API from starting."""
    if settings.qdrant_url:
        from qdrant_client import QdrantClient  # Slow to import.

        from automem_api.index.server import TIMEOUT_SECONDS, ServerIndex

        key = revealed(settings.qdrant_api_key)
        client = QdrantClient(settings.qdrant_url, api_key=key, timeout=TIMEOUT_SECONDS, check_compatibility=False)
        return ServerIndex(client, projection)
    from automem_api.index.embedded import EmbeddedIndex

    return EmbeddedIndex(settings, projection)
