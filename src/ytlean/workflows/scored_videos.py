"""The videos that `validate`, `topics` and `estimate` start from, scored if they are not yet."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from ytlean.analysis.matching import ITEM, find_items
from ytlean.analysis.selection import Scoring, describe_scoring, one_spelling
from ytlean.core.columns import find_column, require_column
from ytlean.core.errors import InputError
from ytlean.core.progress import note
from ytlean.sources.inputs import iter_videos
from ytlean.sources.judgements import ROLES
from ytlean.sources.tables import Source
from ytlean.sources.values import standardise
from ytlean.workflows.saved_columns import has_scores, is_video, own_scores, with_absent

SCHEMA = pl.Schema(
    dict.fromkeys(("video_id", "title", "channel_id", "channel_title", "status", "leaning", "model"), pl.String)
    | dict.fromkeys(("ideology", "ideology_low", "ideology_high"), pl.Float64)
)
DETAILS = ("title", "channel_id", "channel_title")


def source_name(source: Source, fallback: str = "the frame") -> str:
    """Name a source in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else fallback


def read_rows(source: Source, *, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
    """Read any input whole, with its own column names. A folder from `scale` gives its videos."""
    if isinstance(source, str | os.PathLike) and Path(source, "subreddits.parquet").expanduser().is_file():
        source = Path(source, "videos.parquet")
    table = pl.concat(list(iter_videos(source, columns=columns)) or [pl.DataFrame()], how="diagonal_relaxed")
    if table.is_empty():
        raise InputError(f"There are no rows in {source_name(source)}.")
    return table


def only_videos(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """Set aside a watch history's ads, music and posts, and say how many there were."""
    videos = table.filter(is_video(table))
    if videos.is_empty():
        raise InputError(f"Every row of {name} is an ad, music or another entry that is not a video.")
    if others := table.height - videos.height:
        note(f"Left out {others:,} row(s) of {name} that are ads, music, posts or other entries.")
    return videos


def as_videos(table: pl.DataFrame, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
    """Give every column of `SCHEMA`, null where the table has none."""
    return _filled(standardise(table, columns=columns, optional=SCHEMA))


def _filled(videos: pl.DataFrame) -> pl.DataFrame:
    videos = with_absent(videos, SCHEMA).select(SCHEMA.names()).cast(SCHEMA)
    return videos.with_columns(pl.col("status", "leaning").replace("", None))


def present_columns(columns: Mapping[str, str] | None, table: pl.DataFrame) -> dict[str, str]:
    """Keep the choices of column that this table has, since one `--column` serves every file."""
    return {role: name for role, name in (columns or {}).items() if find_column(table.columns, name)}


def video_columns(columns: Mapping[str, str] | None) -> dict[str, str]:
    """Keep the choices of column that are about videos. The readers of judgements check the others."""
    return {role: name for role, name in (columns or {}).items() if role not in (*ROLES, "label")}


def require_chosen(columns: Mapping[str, str] | None, tables: Iterable[pl.DataFrame]) -> None:
    """Refuse a choice of column that none of the tables has. They are read only until every choice is found."""
    missing, names = dict(columns or {}), []
    for table in tables:
        names += table.columns
        missing = {role: name for role, name in missing.items() if not find_column(names, name)}
        if not missing:
            return
    for role, name in missing.items():
        require_column(dict.fromkeys(names), role, name)


def details_of(table: pl.DataFrame, columns: Mapping[str, str] | None) -> pl.DataFrame:
    """Prepare a table for `with_details` to borrow from."""
    return as_videos(table, present_columns(columns, table))


def with_details(videos: pl.DataFrame, others: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Borrow ids, titles and channels from other tables, since a scale's videos come with ids alone."""
    for other in others:
        if other is not videos:
            known = other.select("video_id", *DETAILS, item=ITEM).drop_nulls("item").unique("item", keep="first")
            found = find_items(videos, known).to_frame().join(known, on="item", how="left", maintain_order="left")
            videos = videos.with_columns(pl.col(role).fill_null(found[role]) for role in ("video_id", *DETAILS))
    return videos


def _has_scores(table: pl.DataFrame, columns: Mapping[str, str] | None) -> bool:
    if find_column(table.columns, "ideology", columns) or "leaning" in (columns or {}):
        return True
    if (leaning := find_column(table.columns, "leaning")) is None:
        return False
    own = pl.DataFrame([*standardise(table, columns=columns, optional=["title"]), *own_scores(table, columns)])
    if not (found := has_scores(_filled(own))):
        note(f"The column {leaning!r} does not look like a model's output, so it is not used.")
    return found


def scored_videos(table: pl.DataFrame, name: str, *, model: str, columns: Mapping[str, str] | None) -> pl.DataFrame:
    """Do as `as_videos`, and score the titles if the table has no scores of its own."""
    if _has_scores(table, columns):
        videos = as_videos(table, columns)
        return videos.with_columns(one_spelling(videos["leaning"]))
    if find_column(table.columns, "title", columns) is None:
        raise InputError(
            f"There is no ideology column in {name}, and no titles to score. Name the scores with "
            f"--column ideology=NAME. The columns are: {', '.join(map(repr, table.columns[:30]))}."
        )
    from ytlean.models.text import FIELDS
    from ytlean.workflows.score import score

    roles = ("video_id", "channel_id", *FIELDS)
    return _filled(score(standardise(table, columns=columns, optional=roles), model=model))


def scoring_of(videos: pl.DataFrame) -> Scoring:
    """Describe the scores' scale and source."""
    models = ", ".join(videos["model"].drop_nulls().unique().sort().head(3))
    return describe_scoring(videos, model=models or None, filter="none", seven_point=False)


def require_spread(scores: pl.Series, name: str) -> None:
    """Refuse scores that cannot order anything."""
    if not scores.count():
        raise InputError(
            f"No row of {name} has an ideology score. `ytlean score --all` also scores non-political rows."
        )
    if scores.drop_nulls().n_unique() == 1:
        raise InputError(
            f"Every scored row of {name} has the same ideology, {scores.drop_nulls()[0]:g}. The scores must vary."
        )
