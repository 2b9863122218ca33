"""`POST /api/score`: titles to scores."""

from typing import Annotated, Any

import msgspec
import polars as pl
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, HTTPException, Request, Response
from msgspec import Meta

from ytlean.core.leanings import STATUSES
from ytlean.models.explain import describe, word_effects
from ytlean.models.load import BundledName, ModelSource, load_model
from ytlean.web import limits
from ytlean.web.bodies import decode, reply_with_rows
from ytlean.workflows.score import score

_SMALL_BODY_BYTES = 8192
_EXAMPLE = {"titles": ["Senate passes the budget bill", "Easy sourdough bread for beginners"]}
_MEANINGS = {
    "title": "The title as sent.",
    "status": f"One of {', '.join(STATUSES)}. Unless it is ok, the score and the classes are null.",
    "political": "The probability that the video is about politics.",
    "ideology": "The score. The bundled models run from -3 (left) to +3 (right).",
    "ideology_low": "The lower end of the score's 80% interval.",
    "ideology_high": "The upper end of the score's 80% interval.",
    "leaning": "The likeliest class.",
    "model": "The model's name and version.",
    "explanation": "With explain: the words that moved the score most, in one line.",
}


class ScoreRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Titles, and how to score them."""

    titles: Annotated[
        list[str | None],
        Meta(description=f"Up to {limits.MAX_TITLES:,} titles. Each is read as text, never as a path or a link."),
    ]
    explain: Annotated[
        bool, Meta(description=f"Add explanation and words. Up to {limits.MAX_EXPLAINED_TITLES:,} titles.")
    ] = False
    all: Annotated[bool, Meta(description="Give a leaning to every title with text, whatever its status.")] = False
    model: Annotated[BundledName | None, Meta(description="A bundled model. Left out, it is the server's model.")] = (
        None
    )


def with_words(scores: pl.DataFrame, model: ModelSource) -> pl.DataFrame:
    """Add to role-named scores how far each word moved them."""
    effects = word_effects(load_model(model), scores, scores)
    return scores.with_columns(describe(effects), words=effects)


def _score_titles(request: ScoreRequest, model: ModelSource) -> pl.DataFrame:
    most = limits.MAX_EXPLAINED_TITLES if request.explain else limits.MAX_TITLES
    if len(request.titles) > most:
        raise HTTPException(413, f"{len(request.titles):,} titles are over the limit of {most:,}. Send them in parts.")
    # `score` would take a bare string that looks like a path or a link for one. In a frame it stays a title.
    videos = pl.Series("title", request.titles, pl.String).to_frame()
    if request.explain and (videos["title"].str.len_chars() > limits.MAX_EXPLAINED_CHARACTERS).any():
        raise HTTPException(413, f"A title to explain has {limits.MAX_EXPLAINED_CHARACTERS:,} characters at most.")
    model = request.model or model
    scores = score(videos, model=model, all=request.all)
    return with_words(scores, model) if request.explain else scores


def warm_up(model: ModelSource) -> None:
    """Load the model and run it once, so that the first keystroke does not wait."""
    if "title" in load_model(model).fields:
        _score_titles(ScoreRequest([_EXAMPLE["titles"][0]], explain=True), model)


def _json_of(properties: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": {"type": "object", "properties": properties, "required": [*properties]}}}


def _described(model: ModelSource) -> dict[str, Any]:
    """Describe the request and the replies in OpenAPI's terms. The columns depend on the model."""
    columns = {"title": pl.String, **load_model(model).schema, "explanation": pl.String}
    row: dict[str, Any] = {
        name: {
            "type": ["string" if dtype == pl.String else "number", "null"],
            "description": _MEANINGS.get(name, "The probability of this class."),
        }
        for name, dtype in columns.items()
    }
    row["words"] = {
        "type": ["array", "null"],
        "description": "With explain: each word in order, and its effect, the score with it minus the score without.",
        "items": {"type": "object", "properties": {"word": {"type": "string"}, "effect": {"type": "number"}}},
    }
    request = msgspec.json.schema(ScoreRequest)["$defs"]["ScoreRequest"]
    refusals = {
        "401": "The server has a token, and the header Authorization: Bearer TOKEN does not match it.",
        "403": "The Host or the Origin is not this server's.",
        "413": f"Too many titles, or a body of over {limits.size_in_words(limits.MAX_REQUEST_BYTES)}.",
        "422": "The body is not the JSON described here.",
    }
    scores = {"type": "array", "items": {"type": "object", "properties": row}}
    return {
        "requestBody": {"required": True, "content": {"application/json": {"schema": request, "example": _EXAMPLE}}},
        "responses": {
            "200": {"description": "One object for each title, in order.", "content": _json_of({"scores": scores})},
            **{
                status: {"description": cause, "content": _json_of({"detail": {"type": "string"}})}
                for status, cause in refusals.items()
            },
        },
    }


def score_routes(model: ModelSource) -> APIRouter:
    """Route the public API."""
    routes = APIRouter()
    # Large batches take turns, so that they can neither fill the memory nor hold up someone who is typing.
    small, large = CapacityLimiter(4), CapacityLimiter(2)

    def answer(body: bytes) -> Response:
        request = decode(body, ScoreRequest, 'Send JSON such as {"titles": ["A title"]}.')
        return reply_with_rows("scores", _score_titles(request, model))

    @routes.post("/api/score", operation_id="score", summary="Score titles", openapi_extra=_described(model))
    async def score_titles(request: Request) -> Response:
        """Place titles on the left-right spectrum, with the same columns and numbers as `ytlean score`."""
        body = await request.body()
        return await to_thread.run_sync(answer, body, limiter=small if len(body) < _SMALL_BODY_BYTES else large)

    return routes
