import uuid
from contextlib import closing

import psycopg2
import pytest

from tests.deployment.compose import Deployment
from tests.support.stores import OFFERED, as_environment, needs


@pytest.fixture
def postgres_url():
    needs("AUTOMEM_TEST_POSTGRES_URL" in OFFERED, "Postgres, Redis and Neo4j (.ci/with-servers starts them)")
    server, name = OFFERED["AUTOMEM_TEST_POSTGRES_URL"], f"dagster_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(server)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"


@pytest.fixture
def deploy(tmp_path, neo4j, postgres_url):
    """Makes a deployment with these further settings, and takes it as far as its `migrate` service."""
    made = []

    def deploy(**environment):
        stores = as_environment(neo4j) | {"DAGSTER_POSTGRES_URL": postgres_url}
        made.append(deployment := Deployment(tmp_path, stores | environment))
        assert deployment.start("migrate").wait() == 0
        return deployment

    yield deploy
    for deployment in made:
        deployment.close()
