"""The servers that the environment offers to the tests."""

import os

import neo4j
import pytest

_OURS = ("AUTOMEM_", "ADMIN_API_TOKEN", "NEO4J_", "QDRANT_", "DAGSTER_", "OPENAI_", "SLEEP_QUALITY")
# Taken out of the environment, so that no test reaches a developer's own stores or key by accident.
OFFERED = {
    name: os.environ.pop(name) for name in list(os.environ) if name.startswith(_OURS) and name != "AUTOMEM_MODELS_DIR"
}


def needs(available, what):
    """CI provides every server but Qdrant's, so there a missing one is a failure."""
    if not available:
        (pytest.fail if "AUTOMEM_REQUIRE_SERVERS" in OFFERED else pytest.skip)(f"needs {what}")


def empty_neo4j():
    """Settings for the Neo4j at NEO4J_URI, emptied. One that holds anything but the tests' own data is refused."""
    needs("NEO4J_URI" in OFFERED, "a Neo4j server at NEO4J_URI (.ci/run starts one)")
    login = OFFERED.get("NEO4J_USERNAME", "neo4j"), OFFERED.get("NEO4J_PASSWORD", "")
    with neo4j.GraphDatabase.driver(OFFERED["NEO4J_URI"], auth=login, notifications_min_severity="OFF") as driver:
        labels = {tuple(found[0]) for found in driver.execute_query("MATCH (n) RETURN DISTINCT labels(n)").records}
        if labels and ("TestDatabase",) not in labels:
            pytest.fail("The Neo4j at NEO4J_URI holds data that is not the tests'. Give them an empty one.")
        driver.execute_query("MATCH (n) WHERE NOT n:Format AND NOT n:TestDatabase DETACH DELETE n")
        driver.execute_query("MERGE (:TestDatabase)")
    return {"neo4j_uri": OFFERED["NEO4J_URI"], "neo4j_username": login[0], "neo4j_password": login[1]}
