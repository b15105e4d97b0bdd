import re
import uuid

import httpx
import pytest

from automem_api.access import create_token, revoke_token
from tests.support.stories import daily
from tests.support.world import ADMIN_TOKEN, TOKEN, at, started

SECRETS = [f"Met the Zanzibar courier at gate {n}." for n in (1, 2, 3)] + ["I need to pay the Zanzibar courier."]


def token_for(world, spaces, clearance):
    return create_token(world.service.graph, f"for {world.space} {spaces} {clearance}", spaces, clearance, at(1))


def test_a_token_can_be_sent_in_three_ways_and_the_first_decides(embedded):
    def status(path="/recall", params=None, **headers):
        return httpx.get(
            embedded.url + path, params=params, headers={k.replace("_", "-"): v for k, v in headers.items()}
        ).status_code

    assert (
        status(Authorization=f"bearer {TOKEN}") == status(X_API_Key=TOKEN) == status(params={"api_key": TOKEN}) == 200
    )
    assert status() == status("/nowhere") == status(Authorization="Bearer wrong", X_API_Key=TOKEN) == 401
    assert (status("/health"), status("/nowhere", X_API_Key=TOKEN)) == (200, 404)
    assert status(X_API_Key=TOKEN, X_Space="../other") == 400
    assert "memory_count" not in httpx.get(f"{embedded.url}/health").json()


def test_admin_routes_take_the_admin_token_as_well(embedded):
    assert embedded.http.post("/admin/sync").status_code == 401
    assert embedded.http.post("/admin/sync", headers={"X-Admin-Api-Key": ADMIN_TOKEN}).status_code == 200
    assert httpx.post(f"{embedded.url}/admin/sync", params={"admin_token": ADMIN_TOKEN}).status_code == 401
    assert (
        httpx.get(f"{embedded.url}/backup", headers={"X-Admin-Token": ADMIN_TOKEN, "X-Space": "none"}).status_code
        == 200
    )
    assert embedded.http.get("/backup").status_code == 401


def test_an_open_server_serves_this_machine_alone_until_it_has_a_token(settings):
    with started(settings.model_copy(update={"api_token": None, "admin_token": None})) as world:

        def status(**headers):
            return httpx.get(f"{world.url}/recall", headers=headers).status_code

        assert status() == status(Origin="http://localhost:5173") == 200
        assert status(Origin="https://pages.example") == status(Host="pages.example") == 403
        assert world.http.post("/admin/sync").status_code == 403
        token = token_for(world, ["default"], 1)
        assert (status(), status(Origin="https://pages.example", Authorization=f"Bearer {token}")) == (401, 200)
        assert token not in (settings.home / "graph.sqlite-wal").read_text(errors="ignore")
        revoke_token(world.service.graph, f"for {world.space} ['default'] 1", at(1))
        assert status() == status(Authorization=f"Bearer {token}") == 401


def test_a_browser_on_another_origin_may_send_its_token(embedded):
    asked = {
        "Origin": "https://viewer.example",
        "Access-Control-Request-Method": "PATCH",
        "Access-Control-Request-Headers": "x-api-key",
    }
    reply = httpx.options(f"{embedded.url}/memory/1", headers=asked)
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, "*")


def test_a_token_cannot_write_above_its_clearance_or_outside_its_spaces(embedded):
    headers = {"Authorization": f"Bearer {token_for(embedded, [embedded.space], 0)}"}
    id = embedded.http.post("/memory", json={"content": "Open on Sundays."}, headers=headers).json()["memory_id"]
    assert embedded.api.get(id)["classification"] == 0
    assert embedded.http.post("/memory", json={"content": "a", "classification": 1}, headers=headers).status_code == 403
    assert embedded.http.patch(f"/memory/{id}", json={"classification": 1}, headers=headers).status_code == 403
    assert embedded.http.get("/recall", headers=headers | {"X-Space": "other"}).status_code == 403


def test_an_import_cannot_probe_for_a_hidden_id(embedded):
    hidden = embedded.api.store(SECRETS[0], classification=3)
    headers = {"Authorization": f"Bearer {token_for(embedded, [embedded.space], 2)}"}
    probes = [{"memories": [{"id": id, "content": "A probe."}]} for id in (hidden, str(uuid.uuid4()))]
    taken, free = (embedded.http.post("/import", json=probe, headers=headers) for probe in probes)
    assert (taken.status_code, taken.text) == (403, free.text)


def test_a_text_that_was_secret_stays_out_of_a_declassified_memorys_history(world):
    id = world.api.store(SECRETS[0], classification=3)
    world.clock.now = at(2)
    world.api.edit(id, "Met someone.", classification=0)
    headers = {"Authorization": f"Bearer {token_for(world, [world.space], 1)}"}
    for path in (
        f"/memory/{id}/history",
        f"/memory/{id}?as_of=2025-03-03T13:00Z",
        "/recall?query=met&as_of=2025-03-03T13:00Z",
    ):
        reply = world.http.get(path, headers=headers)
        assert (id in reply.text, "Zanzibar" in reply.text) == (True, False)


def furnish(world, *, with_secrets):
    """Some internal memories and, woven into them, secret ones. Returns the ids of both."""
    plain = daily(
        world,
        ["Met the baker at the gate.", "The gate is green.", "The courier comes at noon."],
        tags=["lesson", "system"],
    )
    hidden = []
    if with_secrets:
        hidden = daily(world, SECRETS, classification=3, tags=["lesson", "system", "zanzibar"], type="Zanzibar")
        world.api.associate(plain[0], hidden[0], type="PREFERS_OVER", reason="Zanzibar")
        world.api.associate(hidden[1], plain[0], type="CONTRADICTS", reason="Zanzibar")
        world.api.associate(plain[1], hidden[2], type="INVALIDATED_BY", reason="Zanzibar")
    world.sleep(1, 5)
    inferred = world.api.patterns() + world.api.intentions() + world.api.timelines()
    return plain, hidden + [item["id"] for item in inferred if item["classification"] == 3]


def walk(world, token, ids):
    """Calls every operation of the OpenAPI schema about each id, the destructive ones last. Yields what it was told."""
    paths = world.http.get("/openapi.json").json()["paths"]
    operations = sorted(
        ((method, path) for path in paths for method in paths[path]), key=lambda o: (o[0] != "get", o[0] == "delete")
    )
    for method, path in operations:
        for id in ids:
            params = {
                **{
                    "query": "courier gate tasks",
                    "tags": "lesson",
                    "ids": id,
                    "priority_ids": id,
                    "limit": 50,
                    "depth": 3,
                    "max_depth": 3,
                },
                **{
                    "expand": True,
                    "expand_entities": True,
                    "state_debug": True,
                    "scope_fallback": True,
                    "state_mode": "history",
                },
            }
            memory = {"content": "Noted.", "supersedes_memory_id": id}
            body = memory | {
                "memories": [memory | {"id": ids[0][:-4] + "0000"}],
                "memory1_id": ids[0],
                "memory2_id": id,
                "lines": [],
                "dry_run": True,
            }
            headers = {"Authorization": f"Bearer {token}"} | (
                {} if path == "/backup" else {"X-Admin-Token": ADMIN_TOKEN}
            )
            url = re.sub(r"\{\w+(:path)?\}", id, path)
            reply = world.http.request(
                method, url, params=params, json=None if method == "get" else body, headers=headers
            )
            assert reply.status_code < 500, (method, path, reply.text)
            yield method, path, id, reply


@pytest.mark.parametrize("intruder", ["low clearance", "another space", "its own space"])
def test_no_route_shows_a_trace_of_what_a_token_may_not_see(world, intruder):
    plain, hidden = furnish(world, with_secrets=True)
    assert len(hidden) >= len(SECRETS) + 3
    before, other = [world.api.get(id, as_of=at(9)) for id in hidden], world.elsewhere()
    if intruder == "low clearance":
        caller, token, forbidden = world, token_for(world, [world.space], 2), hidden
    else:
        caller, token, forbidden = (
            other if intruder == "its own space" else world,
            token_for(other, [other.space], 3),
            plain + hidden,
        )

    for method, path, asked, reply in walk(caller, token, [plain[0], plain[1], hidden[0], hidden[-1]]):
        assert "zanzibar" not in reply.text.lower(), (method, path)
        echoed = () if reply.is_success and path != "/memories/{memory_id}/related" else (asked, plain[0])
        assert not [id for id in forbidden if id in reply.text and id not in echoed], (method, path)
    assert [world.api.get(id, as_of=at(9))["content"] for id in hidden] == [memory["content"] for memory in before]


def test_no_count_depends_on_what_a_token_may_not_see(world):
    def counts(space, *, with_secrets):
        plain, _ = furnish(space, with_secrets=with_secrets)
        headers = {"Authorization": f"Bearer {token_for(space, [space.space], 2)}"}

        def get(path):
            return space.http.get(path, headers=headers).json()

        return (
            [get("/health")[name] for name in ("memory_count", "vector_count", "enrichment")],
            get("/graph/stats") | {"meta": None},
            get("/graph/snapshot")["stats"],
            get("/analyze")["analytics"],
            get("/enrichment/status"),
            get("/nights"),
            get(f"/memory/{plain[0]}")["memory"]["strength"],
        )

    assert counts(world, with_secrets=True) == counts(world.elsewhere(), with_secrets=False)
