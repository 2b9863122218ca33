"""Which scored videos an analysis counts, and what their scale means."""

from dataclasses import dataclass

import polars as pl

from ytlean.core.errors import InputError
from ytlean.core.leanings import LEANINGS, class_order, probability_column

FILTERS = ("gate", "category", "none")
NEWS_AND_POLITICS = 25
MAX_CLASSES = 200
SEVEN_POINT = (-3.0, 3.0)

COUNTED = pl.col("status") == "ok"
READABLE = pl.col("status").is_in(["ok", "not_political"])


@dataclass(frozen=True)
class Scoring:
    """Where a set of scores came from, and how to read it.

    Attributes:
        model: The model's name, if known.
        filter: What decided that a video is political: `gate`, `category` or `none`.
        has_score: Whether there is a continuous score.
        classes: The classes in order; empty if there are none.
        signed: Whether zero divides left from right.
        limits: The ends of the scale, if it has any.
    """

    model: str | None
    filter: str
    has_score: bool
    classes: tuple[str, ...]
    signed: bool
    limits: tuple[float, float] | None


def check_filter(filter: str) -> None:
    """Refuse an unknown filter."""
    if filter not in FILTERS:
        raise InputError(f"There is no filter {filter!r}. Choose from {', '.join(FILTERS)}.")


def one_spelling(leaning: pl.Series) -> pl.Series:
    """Spell each class one way: as PoLYTC does, or else as its first row does."""
    found = leaning.drop_nulls().unique(maintain_order=True)
    keys = {name: probability_column(name.strip().removesuffix(".")) for name in (*found, *LEANINGS)}
    spellings = {keys[name]: name for name in (*found.reverse(), *LEANINGS)}
    return leaning.replace({name: spellings[keys[name]] for name in found})


def select_political(videos: pl.DataFrame, filter: str) -> pl.DataFrame:
    """Set `status` to `ok` for the videos that count, and blank the others' score and class."""
    if (classes := videos["leaning"].drop_nulls().n_unique()) > MAX_CLASSES:
        raise InputError(f"The leaning column has {classes:,} classes, and at most {MAX_CLASSES} can be compared.")
    status = pl.col("status")
    if filter == "none":
        status = status.replace("not_political", "ok")
    elif filter == "category":
        category = pl.col("category_id")
        status = (
            pl.when(category != NEWS_AND_POLITICS).then(pl.lit("not_political"))
            .when(~READABLE).then(status)
            .when(category.is_null()).then(pl.lit("no_category"))
            .otherwise(pl.lit("ok"))
        )  # fmt: skip
    result = "ideology" if videos["ideology"].count() else "leaning"
    status = pl.when((status == "ok") & pl.col(result).is_null()).then(pl.lit("not_scored")).otherwise(status)
    return videos.with_columns(one_spelling(videos["leaning"]), status=status).with_columns(
        pl.when(COUNTED).then(pl.col("ideology", "leaning"))
    )


def describe_scoring(videos: pl.DataFrame, *, model: str | None, filter: str, seven_point: bool) -> Scoring:
    """Read what the scores can support from the scores themselves."""
    found = set(videos["leaning"].drop_nulls().unique())
    # PoLYTC's classes come as a set, so that a small sample has the same columns as a large one.
    unseen = LEANINGS if found and found <= set(LEANINGS) else ()
    return Scoring(
        model=model,
        filter=filter,
        has_score=videos["ideology"].count() > 0,
        classes=class_order([*found, *unseen]),
        # On a scale such as 1 to 7, zero is not the centre, and nothing says where the centre is.
        signed=seven_point or bool((videos["ideology"] < 0).any()),
        limits=SEVEN_POINT if seven_point else None,
    )


def count_statuses(rows: pl.DataFrame) -> dict[str, int]:
    """Count rows by status, the commonest first."""
    return dict(rows.group_by("status").len().sort("len", "status", descending=[True, False]).iter_rows())
