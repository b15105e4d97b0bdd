import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import neo4j
import psutil
import pytest

from automem_api.client import Client, Unavailable
from automem_core.graph import open_graph
from automem_core.records import FORMAT_VERSION
from automem_core.settings import Settings
from tests.support.stores import OFFERED, empty_neo4j, needs
from tests.support.waiting import eventually
from tests.support.world import TOKEN

NEO4J = Path(__file__).parents[2] / ".ci/neo4j"
PROMPT_SECONDS = 20
NEWER = FORMAT_VERSION + 1


def environment(stores):
    return {name.upper(): value for name, value in stores.items()}


def test_a_stopped_neo4j_means_a_prompt_503_and_its_return_needs_no_restart(automem):
    needs("AUTOMEM_TEST_NEO4J_HOME" in OFFERED, "a Neo4j that it may stop (.ci/with-servers starts one)")
    home = OFFERED["AUTOMEM_TEST_NEO4J_HOME"]
    with automem.running("serve", "--port", 0, **environment(empty_neo4j())) as server:
        api = Client(server.url, token=TOKEN, timeout=PROMPT_SECONDS)
        before = api.store("The boiler was serviced in May.")
        subprocess.run([NEO4J, "stop", home], check=True)
        try:
            for request in (lambda: api.store("The boiler leaks."), lambda: api.recall("boiler")):
                with pytest.raises(Unavailable, match="Neo4j is not available"):
                    request()
            assert api.request("GET", "/health")["graph_status"] == "disconnected"
            assert "\nautomem_graph_up 0.0" in httpx.get(f"{server.url}/metrics", params={"api_key": TOKEN}).text
        finally:
            subprocess.run([NEO4J, "start", home], check=True)
        eventually(lambda: api.request("GET", "/health")["status"] == "healthy", "the API has found Neo4j again")
        after = api.store("The boiler is under warranty.")
        assert {hit["id"] for hit in api.recall("boiler")} == {before, after}


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_refuses_writes_clearly_and_damages_nothing(automem):
    with automem.running("serve", "--port", 0) as server, Client(server.url, token=TOKEN) as api:
        kept = {api.store("The boiler was serviced in May.")}
        process = psutil.Process(server.pid)
        unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (2**20, unlimited[1]))
        with pytest.raises(Unavailable, match="The SQLite store failed"):
            for n in range(200):
                kept.add(api.store(f"The boiler showed fault {n}.", metadata={"trace": "x" * 8_000}))
        assert {hit["id"] for hit in api.recall("boiler", limit=200)} == kept

        process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
        kept.add(api.store("The boiler is under warranty."))
        eventually(lambda: "degraded" not in api.request("GET", "/recall", query="boiler"), "the index is back")
        assert {hit["id"] for hit in api.recall("boiler", limit=200)} == kept
    with closing(sqlite3.connect(automem.home / "graph.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def assert_refused(finished):
    assert finished.returncode == 1
    (line,) = finished.stderr.splitlines()
    assert f"format version {NEWER}" in line


def test_an_sqlite_store_of_a_newer_format_is_refused_untouched(automem, settings):
    open_graph(settings).close()
    store = settings.home / "graph.sqlite"
    with closing(sqlite3.connect(store)) as db:
        db.execute(f"PRAGMA user_version = {NEWER}")
    before = store.read_bytes()
    assert_refused(automem("store", "The boiler leaks."))
    assert store.read_bytes() == before


def test_a_neo4j_store_of_a_newer_format_is_refused_untouched(automem):
    stores = empty_neo4j()
    open_graph(Settings(home=automem.home, **stores)).close()
    login = stores["neo4j_username"], stores["neo4j_password"]
    with neo4j.GraphDatabase.driver(stores["neo4j_uri"], auth=login) as driver:
        driver.execute_query("MATCH (n:Format) SET n.version = $version", version=NEWER)
        try:
            assert_refused(automem("store", "The boiler leaks.", **environment(stores)))
            labels = driver.execute_query("MATCH (n) RETURN labels(n)[0]").records
            assert {label for (label,) in labels} == {"Format", "TestDatabase"}
        finally:
            driver.execute_query("MATCH (n:Format) SET n.version = $version", version=FORMAT_VERSION)
