"""Adds to the OpenAPI schema what the guard does for every route: tokens, spaces and the shape of errors."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from automem_api.wire.replies import Failure

_SPACE = {
    "name": "X-Space",
    "in": "header",
    "description": "One person's or one agent's memory.",
    "schema": {"type": "string", "default": "default"},
}
_ERROR = {
    "description": "400 bad input, 401 or 403 token, 404 not found, 413 too large, 503 a store is down.",
    "content": {
        "application/json": {
            "schema": {"$ref": "#/components/schemas/Failure"},
            "example": {"status": "error", "code": 400, "message": "limit: not a number", "description": "the same"},
        }
    },
}


def describe_api(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema:
            return app.openapi_schema
        schema = generate()
        components = schema["components"]
        components["schemas"] = {name: part for name, part in components["schemas"].items() if "Validation" not in name}
        components["schemas"]["Failure"] = TypeAdapter(Failure).json_schema()
        components["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"},
            "admin": {"type": "apiKey", "in": "header", "name": "X-Admin-Token"},
        }
        schema["security"] = [{"token": []}, {"token": [], "admin": []}, {}]
        for operation in (operation for path in schema["paths"].values() for operation in path.values()):
            operation.setdefault("parameters", []).append(_SPACE)
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = _ERROR
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
