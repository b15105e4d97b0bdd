from typing import Annotated

from fastapi import APIRouter, Query

from automem_api.context import build_context
from automem_api.recall.reply import answer
from automem_api.recall.request import RecallRequest
from automem_api.routes.needs import Api, AsOf, Caller
from automem_api.wire.replies import Context, Recall
from automem_api.wire.values import QueryText

router = APIRouter(tags=["Recall"])


@router.get("/recall")
def recall(service: Api, access: Caller, request: Annotated[RecallRequest, Query()]) -> Recall:
    """Current memories and Patterns, by meaning, words, links, time and tags."""
    return answer(service, access, request)


@router.get("/context")
def context(
    service: Api,
    access: Caller,
    query: QueryText = "",
    max_tokens: Annotated[int, Query(ge=1, le=1_000_000, examples=[800])] = 1_500,
    as_of: AsOf = None,
) -> Context:
    """One block for a prompt: core knowledge, Patterns, open intentions, the past week and a query's best memories."""
    return build_context(service, access, query, max_tokens, as_of)
