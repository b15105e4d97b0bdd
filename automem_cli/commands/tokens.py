from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from automem_cli.output import Json, answer, dump, errors, say, table
from automem_core.days import system_clock

if TYPE_CHECKING:
    from automem_core.graph import Graph

app = typer.Typer(
    help="Create, list and revoke API tokens. Once one exists, every request needs a token.", no_args_is_help=True
)

Name = Annotated[str, typer.Argument(help="What the token is for, such as `laptop`.")]


@app.command()
def create(
    name: Name,
    space: Annotated[
        list[str] | None,
        typer.Option(help="A space that it may use; repeat it, or give `*` for all.", show_default="default"),
    ] = None,
    clearance: Annotated[int, typer.Option(min=0, max=3, help="The highest classification that it may see.")] = 1,
    json: Json = False,
) -> None:
    """Create a token. It is shown once, and only its hash is stored."""
    from automem_api.access import DEFAULT_SPACE, create_token

    spaces = space or [DEFAULT_SPACE]
    with _graph() as graph:
        secret = create_token(graph, name, spaces, clearance, system_clock())
    if json:
        dump({"name": name, "token": secret, "spaces": spaces, "clearance": clearance})
    else:
        say(secret)
        errors.print("Keep it now: it cannot be shown again. Send it as `Authorization: Bearer TOKEN`.", style="dim")


@app.command("list")
def list_(json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from automem_api.access import list_tokens

    with _graph() as graph:
        tokens = list_tokens(graph)
    if json:
        shown = ("name", "spaces", "clearance", "created_at", "revoked_at")
        dump([{name: getattr(token, name) for name in shown} for token in tokens])
    else:
        rows = [
            (t.name, ", ".join(t.spaces), t.clearance, t.created_at.date(), t.revoked_at.date() if t.revoked_at else "")
            for t in tokens
        ]
        table("", ["Name", "Spaces", "Clearance", "Created", "Revoked"], rows)


@app.command()
def revoke(name: Name, json: Json = False) -> None:
    """Revoke a token. A running server refuses it from its next request on."""
    from automem_api.access import revoke_token

    with _graph() as graph:
        revoke_token(graph, name, system_clock())
    answer({"name": name, "revoked": True}, f"Revoked {name}.", as_json=json)


@contextmanager
def _graph() -> Iterator["Graph"]:
    from automem_cli.connection import store_settings
    from automem_core.graph import open_graph

    with closing(open_graph(store_settings())) as graph:
        yield graph
