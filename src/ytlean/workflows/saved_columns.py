"""What an earlier step may have left in a table: a model's scores, and the kind of each row of a watch history."""

from collections.abc import Mapping

import polars as pl

from ytlean.core.columns import find_column
from ytlean.core.errors import InputError
from ytlean.core.leanings import STATUSES, probability_column
from ytlean.sources.judgements import plain_words
from ytlean.sources.values import as_number, as_text
from ytlean.sources.visits import WATCHES, saved_kinds

_NUMBER = r"^[^\p{L}]*\d[^\p{L}]*$"


def with_absent(frame: pl.DataFrame, types: Mapping[str, pl.DataType | type[pl.DataType]]) -> pl.DataFrame:
    """Add an empty column for each of these that the frame lacks."""
    return frame.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in types.items() if name not in frame)


def class_confidence(table: pl.DataFrame, leaning: pl.Series) -> list[pl.Series]:
    """Give the probability of each row's class, if the table has it."""
    wanted = map(probability_column, leaning.drop_nulls().unique())
    names = {name for role in wanted if (name := find_column(table.columns, role))}
    return (
        [pl.DataFrame([as_number(table[name]) for name in names]).max_horizontal().alias("confidence")] if names else []
    )


def _statuses(column: pl.Series) -> pl.Series | None:
    """Read a column as `score`'s statuses, unless its words show that it means something else."""
    written = column.drop_nulls().unique(maintain_order=True)
    words = plain_words(written).str.replace_all(" ", "_")
    strange = written.filter(~words.is_in(STATUSES))
    if len(strange) and "not_political" in words:
        # Dropping the column would count the videos that the gate turned away.
        raise InputError(f"The status {strange[0][:60]!r} is none of: {', '.join(STATUSES)}. Correct that cell.")
    return None if len(strange) or not words.count() else column.replace(written, words)


def own_scores(table: pl.DataFrame, columns: Mapping[str, str] | None) -> list[pl.Series]:
    """Pick out the scores that a table already has. Columns that only share a name with `score`'s are left."""
    found = {
        role: as_text(table[name]).str.strip_chars().replace("", None)
        for role in ("status", "leaning", "model")
        if (name := find_column(table.columns, role)) and not table[name].dtype.is_nested()
    }
    name = find_column(table.columns, "ideology", columns)
    # With no score beside it, a status of "ok" is a downloader's.
    status = found.pop("status", None)
    if status is not None and (name or "leaning" in found) and (known := _statuses(status)) is not None:
        found["status"] = known
    if name:
        values = table[name]
        # In a panel, "ideology" may be the respondent's own, in words.
        if (
            "status" in found
            or "ideology" in (columns or {})
            or values.dtype.is_numeric()
            or as_text(values).str.contains(_NUMBER).any()
        ):
            found["ideology"] = as_number(values)
    confidence = class_confidence(table, found["leaning"]) if "leaning" in found else []
    return [values.alias(role) for role, values in found.items()] + confidence


def has_scores(videos: pl.DataFrame) -> bool:
    """Tell whether role-named videos come with a model's scores."""
    # Beside titles, a lone `leaning` is more likely someone's rating of the channel.
    names = ("status", "ideology") if videos["title"].count() else ("status", "ideology", "leaning")
    return any(videos[name].count() for name in names if name in videos)


def is_video(table: pl.DataFrame) -> pl.Series:
    """Mark the rows that are videos, since a watch history also lists ads, music and posts."""
    kinds = saved_kinds(table)
    return pl.repeat(True, table.height, eager=True) if kinds is None else kinds.is_in(WATCHES).fill_null(True)
