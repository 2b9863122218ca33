"""The first step of `channels`, `diet` and `engagement`: distinct videos, each with a status and a score."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import polars as pl

from ytlean.analysis.channels import name_channels
from ytlean.analysis.selection import NEWS_AND_POLITICS, SEVEN_POINT, Scoring, describe_scoring, select_political
from ytlean.core.columns import check_roles, find_column
from ytlean.core.errors import InputError
from ytlean.core.ids import is_reference, video_ids
from ytlean.core.progress import note, track, warn
from ytlean.models.load import BUNDLED_NAMES, ModelSource, load_model
from ytlean.models.text import FIELDS
from ytlean.sources.inputs import iter_videos
from ytlean.sources.tables import Source
from ytlean.sources.values import as_text, standardise
from ytlean.sources.visits import availability
from ytlean.workflows.saved_columns import class_confidence, has_scores, is_video, own_scores, with_absent

Inputs: TypeAlias = "Source | Sequence[Source]"

DEFAULT_MODEL = "default"
TEXT_ROLES = ("video_id", "channel_id", *FIELDS)
_SCORE_SCHEMA = {
    "status": pl.String,
    "ideology": pl.Float64,
    "leaning": pl.String,
    "confidence": pl.Float64,
    "model": pl.String,
}
_ROLE_TYPES: dict[str, pl.DataType | type[pl.DataType]] = {
    **dict.fromkeys(("video_id", "title", "channel_id", "channel_title", "label"), pl.String),
    **dict.fromkeys(("category_id", "views", "likes", "dislikes", "comments"), pl.Int64),
    "published_at": pl.Datetime("us", "UTC"),
}


def _tables(inputs: Inputs, columns: Mapping[str, str] | None, fetch: bool) -> Iterable[pl.DataFrame]:
    for source in inputs if isinstance(inputs, list | tuple) else [inputs]:
        if not (isinstance(source, str) and is_reference(source) and not os.path.exists(source)):  # noqa: PTH110
            yield from iter_videos(source, columns=columns)
        elif fetch:
            from ytlean.workflows.fetch import fetch as fetch_videos

            yield fetch_videos(source)
        else:
            raise InputError(f"{source[:200]!r} is not a file. To ask YouTube for its videos, add --fetch.")


def _identity(table: pl.DataFrame, rows: pl.DataFrame, columns: Mapping[str, str] | None) -> pl.Series:
    """Give the ids that mark repeats. A column called just "id" may number each file's rows, or name channels."""
    ids = rows.get_column("video_id", default=pl.repeat(None, rows.height, dtype=pl.String, eager=True))
    name = find_column(table.columns, "video_id", columns) or ""
    is_plain = name.strip().lower() == "id" and "video_id" not in (columns or {})
    return (video_ids(ids) if is_plain else ids).alias("identity")


def _pick(table: pl.DataFrame, roles: Sequence[str], columns: Mapping[str, str] | None) -> pl.DataFrame:
    rows = standardise(table, columns=columns, optional=(*TEXT_ROLES, "category_id", *roles))
    if "label" in rows:
        rows = rows.with_columns(as_text(rows["label"]))
    rows = rows.with_columns(*availability(table), *own_scores(table, columns), _identity(table, rows, columns))
    return rows.filter(is_video(table))


def read_videos(
    inputs: Inputs, roles: Sequence[str], *, columns: Mapping[str, str] | None = None, fetch: bool = False
) -> tuple[pl.DataFrame, dict[str, int]]:
    """Read each video's text, any scores and these roles. Also count the rows set aside: `repeats`, `not_videos`."""
    check_roles(columns)
    parts, total = [], 0
    for table in _tables(inputs, columns, fetch):
        parts.append(_pick(table, roles, columns))
        total += table.height
    if not sum(map(len, parts)):
        raise InputError("The input has no rows of videos.")
    rows = with_absent(pl.concat(parts, how="diagonal_relaxed"), _ROLE_TYPES)
    # Of several snapshots of a video, the one with a title and the most views is the latest and fullest.
    ranked = rows.with_row_index().sort(
        pl.col("title").is_not_null(), "views", descending=True, nulls_last=True, maintain_order=True
    )
    kept = ranked.filter(pl.col("identity").is_null() | pl.col("identity").is_first_distinct())
    set_aside = {"repeats": rows.height - kept.height, "not_videos": total - rows.height}
    return kept.sort("index").drop("index", "identity"), set_aside


def _score(videos: pl.DataFrame, source: ModelSource, remedy: str) -> tuple[pl.DataFrame, bool]:
    """Run the model, and say whether it has a gate."""
    model = load_model(source)
    gone = "available" in videos and not videos["available"].any()
    if not gone and not any(
        videos[field].count() for field in model.fields if field in videos and field != "channel_title"
    ):
        raise InputError(f"No video has a {model.fields[0]} to score. {remedy}")
    parts = []
    with track("Scoring", videos.height) as advance:
        for part in videos.iter_slices(model.chunk_rows):
            parts.append(model.score(part, fill_all=True))
            advance(part.height)
    scores = pl.concat(parts)
    scores = with_absent(scores.hstack(class_confidence(scores, scores["leaning"])), _SCORE_SCHEMA).select(
        list(_SCORE_SCHEMA)
    )
    return videos.drop(list(_SCORE_SCHEMA), strict=False).hstack(scores), model.heads.gate


def _reuse(videos: pl.DataFrame, filter: str) -> tuple[pl.DataFrame, bool]:
    """Accept the input's scores, and say whether they passed through a gate."""
    note("Using the scores in the input. To score it again, name a model with --model.")
    videos = with_absent(videos, _SCORE_SCHEMA)
    if videos["model"].drop_nulls().n_unique() > 1:
        raise InputError("The input mixes the scores of several models. Score it again with --model.")
    if videos["status"].count() and len(unscored := videos["title"].filter(videos["status"].is_null()).drop_nulls()):
        raise InputError(
            f"The input is scored, except for {len(unscored):,} title(s), such as {unscored[0][:60]!r}. "
            "Remove those rows, or score all of it again with --model."
        )
    needed = pl.col("category_id") == NEWS_AND_POLITICS if filter == "category" else pl.lit(filter == "none")
    blank = pl.col("ideology").is_null() & pl.col("leaning").is_null()
    if videos.select((needed & blank & (pl.col("status") == "not_political")).any()).item():
        raise InputError(
            f"--filter {filter} needs the scores of videos that the gate turned away, and the input has none. "
            "Score it again with --model, or with `ytlean score --all`."
        )
    return videos.with_columns(pl.col("status").fill_null("ok")), videos["status"].count() > 0


def score_videos(
    videos: pl.DataFrame,
    *,
    model: ModelSource | None,
    filter: str,
    fetch: bool,
    needed: Sequence[str] = (),
    remedy: str = "",
) -> tuple[pl.DataFrame, Scoring]:
    """Give each video a `channel`, a `status` and, if it counts as political, an `ideology` and a `leaning`.

    Args:
        videos: Role-named videos. Their own scores are used unless a model is named.
        model: A bundled model's name or a folder.
        filter: What decides that a video is political.
        fetch: Ask YouTube about the videos that lack a title, or a `needed` role.
        needed: Roles that the analysis depends on.
        remedy: Another way to supply titles, for the message if there are none.
    """
    videos, reuse = with_absent(videos, _ROLE_TYPES), model is None and has_scores(videos)
    needed = [*needed, *([] if reuse else ["title"]), *(["category_id"] if filter == "category" else [])]
    if fetch and needed:
        from ytlean.workflows.fetch import fill_missing

        videos = fill_missing(videos, needed=needed)
    if filter == "category" and not videos["category_id"].count():
        raise InputError(
            "--filter category needs each video's category, and the input has none. "
            "Add a category_id column, or use --fetch with a YouTube API key."
        )
    remedy = f"Name the column with --column title=NAME, or look titles up with --fetch.{remedy}"
    videos, gated = _reuse(videos, filter) if reuse else _score(videos, model or DEFAULT_MODEL, remedy)
    applied = "none" if filter == "gate" and not gated else filter
    if applied != filter and not reuse:
        warn("This model cannot tell political videos from others, so every video is counted.")
    label = next(iter(videos["model"].drop_nulls().head(1)), None)
    seven_point = str(label).split(" ")[0] in BUNDLED_NAMES and videos["ideology"].is_between(*SEVEN_POINT).all()
    videos = select_political(videos.drop("model", "description", "tags", "transcript", strict=False), applied)
    return name_channels(videos), describe_scoring(videos, model=label, filter=applied, seven_point=bool(seven_point))
