"""Scores against prior ratings of channels: Lai et al.'s Figure 3, and PoLYTC's Figure 5."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ytlean.analysis.agreement import named, side_auc, spearman
from ytlean.analysis.grouped import class_shares, share_column
from ytlean.analysis.selection import Scoring
from ytlean.core.errors import InputError

MIN_CHANNELS = 4
# Anti-Woke lies between Center and Right, as in PoLYTC.
_STEPS = {
    -3: "far left, fl, extreme left, very liberal",
    -2: "left, l, liberal, left wing, democrat, democratic",
    -1: "lean left, leans left, left center, center left, left leaning, somewhat liberal, ll",
    0: "center, centre, c, moderate, neutral, least biased",
    1: "lean right, leans right, right center, center right, right leaning, somewhat conservative, lr, anti woke, aw",
    2: "right, r, conservative, right wing, republican",
    3: "far right, fr, extreme right, very conservative",
}
_POSITIONS = {words.replace(" ", ""): float(step) for step, names in _STEPS.items() for words in names.split(",")}


@dataclass(frozen=True)
class RatingCheck:
    """What `check_ratings` finds for one scheme of ratings.

    Attributes:
        numbers: Counts and statistics.
        channels: Each rated channel with its scores' summary and class shares, from left to right by rating.
        labels: The same by rating.
    """

    numbers: dict[str, Any]
    channels: pl.DataFrame
    labels: pl.DataFrame


def _position(name: pl.Expr) -> pl.Expr:
    letters = name.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
    return letters.replace_strict(_POSITIONS, default=None, return_dtype=pl.Float64)


def _name_key(title: pl.Expr) -> pl.Expr:
    return title.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def find_channels(wanted: pl.DataFrame, videos: pl.DataFrame) -> pl.Series:
    """Give the `channel` in `videos` of each `channel_id` and `channel_title`. A name counts where an id is lacking."""
    known = videos.select("channel", "channel_id", name=_name_key(pl.col("channel_title"))).unique()
    by_id = known.select("channel_id", by_id="channel").unique("channel_id")
    by_name = known.select("name", by_name="channel", other_id="channel_id").filter(pl.col("name").is_unique())
    found = wanted.select("channel_id", name=_name_key(pl.col("channel_title")))
    found = found.join(by_id, on="channel_id", how="left", maintain_order="left")
    found = found.join(by_name, on="name", how="left", maintain_order="left")
    lacks_id = pl.col("channel_id").is_null() | pl.col("other_id").is_null()
    return found.select(channel=pl.coalesce("by_id", pl.when(lacks_id).then("by_name"))).to_series()


def _ordered(ratings: pl.DataFrame) -> pl.DataFrame:
    """Give each rating its `position` and `side`, null if its word is not known. Numbers rise to the right."""
    label = pl.col("label")
    number = label.str.replace(",", ".").cast(pl.Float64, strict=False).fill_nan(None)
    ratings = ratings.with_columns(position=pl.coalesce(number, _position(label)))
    # Numbers that are all positive do not say where the centre is.
    has_sides = number.is_null() | (number < 0).any()
    return ratings.with_columns(side=pl.when(has_sides).then(pl.col("position").sign().cast(pl.Int8)))


def _summarise_channels(videos: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    score = pl.col("ideology")
    quantiles = {"whisker_low": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "whisker_high": 0.95}
    return videos.group_by("channel").agg(
        pl.len().alias("videos"),
        score.mean().alias("mean"),
        *(score.quantile(share, "linear").alias(name) for name, share in quantiles.items()),
        *class_shares(classes),
        commonest_class=pl.col("leaning").drop_nulls().mode().min(),
    )


def _summarise_labels(channels: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    mean = pl.col("mean")
    return channels.group_by("label", maintain_order=True).agg(
        pl.len().alias("channels"),
        pl.sum("videos"),
        mean.mean(),
        mean.quantile(0.25, "linear").alias("q25"),
        mean.median().alias("median"),
        mean.quantile(0.75, "linear").alias("q75"),
        pl.mean("same_side", "class_matches"),
        *(pl.mean(share_column(name)) for name in classes),
    )


def _statistics(channels: pl.DataFrame) -> dict[str, Any]:
    ordered = channels.drop_nulls(["mean", "position"])
    left, right = (ordered.filter(pl.col("side") == side) for side in (-1, 1))
    return {
        **named("spearman", spearman(ordered["mean"], ordered["position"])),
        "side_auc": side_auc(left["mean"].to_numpy(), right["mean"].to_numpy()),
        "left_scored_left": left["same_side"].mean(),
        "right_scored_right": right["same_side"].mean(),
        "class_matches": channels["class_matches"].mean(),
    }


def check_ratings(ratings: pl.DataFrame, videos: pl.DataFrame, scoring: Scoring, *, min_videos: int = 1) -> RatingCheck:
    """Compare one scheme's `ratings` (`channel_id`, `channel_title`, `label`) with videos that have a `channel`."""
    ratings = _ordered(ratings).with_columns(channel=find_channels(ratings, videos))
    matched = ratings.drop_nulls("channel").select("channel", "label", "position", "side").unique(maintain_order=True)
    if (twice := matched.filter(pl.col("channel").is_duplicated()).sort("channel")).height:
        raise InputError(
            f"The channel {twice['channel'][0]!r} is rated both {twice['label'][0]!r} and {twice['label'][1]!r}. "
            "Keep one, or add a scheme column that names each rating's source."
        )
    scored = videos.filter(pl.col("ideology").is_not_null() | pl.col("leaning").is_not_null())
    channels = matched.join(_summarise_channels(scored, scoring.classes), on="channel").filter(
        pl.col("videos") >= min_videos
    )
    if channels.height < MIN_CHANNELS:
        raise InputError(
            f"Only {channels.height} of the {ratings.height:,} rated channels have {min_videos} or more scored videos, "
            f"and the check needs {MIN_CHANNELS}. Channels are matched by channel_id, or else by name."
        )
    if channels["label"].n_unique() == 1:
        raise InputError(f"Every matched channel is rated {channels['label'][0]!r}, so there is nothing to compare.")
    if channels["mean"].drop_nulls().n_unique() == 1:
        raise InputError("Every rated channel has the same mean score, so there is nothing to compare.")
    side = pl.col("side")
    channels = channels.with_columns(
        same_side=pl.when(side != 0, pl.lit(scoring.signed)).then(pl.col("mean").sign() == side),
        class_matches=_position(pl.col("commonest_class")).sign() == side,
    )
    channels = channels.sort("position", "label", "mean", "channel", nulls_last=True)
    labels = _summarise_labels(channels, scoring.classes)
    numbers = {
        "channels": channels.height,
        "videos": channels["videos"].sum(),
        "left_out": {"not_found": ratings["channel"].null_count(), "too_few_videos": matched.height - channels.height},
        "unordered_labels": channels.filter(pl.col("position").is_null())["label"].unique().sort(),
        **_statistics(channels),
        "labels": labels,
    }
    return RatingCheck(numbers, channels, labels)
