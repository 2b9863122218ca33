"""Sentences and tables that the channel, diet and engagement reports share."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ytlean.analysis.grouped import share_column
from ytlean.analysis.selection import Scoring
from ytlean.reports.report import Caution, Section, Table

SIGNED = "+z.2f"
SLIGHT = 0.5  # On the seven-point scale, anything nearer zero rounds to "moderate".
STATUS_WORDS = {
    "ok": "Political, and scored",
    "not_political": "Not political",
    "no_text": "No title to read",
    "unsupported_language": "In a language that the model does not read",
    "unavailable": "Deleted or private, so the title is gone",
    "no_category": "Category unknown",
    "not_scored": "No score in the input",
    "repeats": "A repeat of another row",
    "not_videos": "Ads, music, posts and other entries",
    "no_channel": "No channel named",
}
_FILTER_WORDS = {
    "gate": "A video counts as political when the model judges its text to be about politics.",
    "category": "A video counts as political when its uploader filed it under News & Politics, as in Lai et al.",
    "none": "Every video with a score is counted, whether or not it is about politics.",
}


def counted(number: int, noun: str) -> str:
    """Write `1 video` or `1,200 videos`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def score_format(scoring: Scoring) -> str:
    """Give the format of a score: with a sign only if the sign has a meaning."""
    return SIGNED if scoring.signed else "z.2f"


def written(value: float | None, specification: str = SIGNED) -> str:
    """Write a number with a true minus sign, or a dash if there is none."""
    return "–" if value is None else format(value, specification).replace("-", "−")


def span(low: float | None, high: float | None, specification: str = SIGNED) -> str:
    """Write a range."""
    return "–" if low is None else f"{written(low, specification)} to {written(high, specification)}"


def percent(share: float | None) -> str:
    """Write a share, never rounding a little down to nothing."""
    return written(share, ".1%" if share and not 0.01 <= share <= 0.99 and share != 1 else ".0%")


def average_sentence(row: Mapping[str, Any], scoring: Scoring) -> str:
    """Say where a `mean` lies, claiming a side only if its interval does."""
    style, (mean, low, high) = score_format(scoring), (row[name] for name in ("mean", "mean_low", "mean_high"))
    if low is None:
        return f"{written(mean, style)}, with too little to go on for an interval"
    text = f"{written(mean, style)} (95% interval {span(low, high, style)})"
    if not scoring.signed:
        return text
    if low <= 0 <= high:
        return f"{text}, which cannot be told apart from the centre"
    degree = "slightly " if scoring.limits and abs(mean) < SLIGHT else ""
    return f"{text}, {degree}{'left' if mean < 0 else 'right'} of centre"


def drift_sentence(row: Mapping[str, Any], scoring: Scoring) -> str:
    """Say how scores moved over time."""
    if row.get("drift") is None:
        return "There are too few dated political videos, over too few months, to estimate a drift."
    text = f"{written(row['drift'])} a year (95% interval {span(row['drift_low'], row['drift_high'])})"
    if row["drift_low"] <= 0 <= row["drift_high"]:
        return f"There is no clear drift: the straight-line change is {text}."
    directions = ("left", "right") if scoring.signed else ("down", "up")
    return f"The average drifted {directions[row['drift'] > 0]}, by {text}."


def commonest_class(row: Mapping[str, Any], scoring: Scoring) -> str:
    """Name a row's largest class, with its share."""
    name = max(scoring.classes, key=lambda name: row[share_column(name)] or 0)
    return f"{name} ({percent(row[share_column(name)])})"


def counts_table(name: str, caption: str, unit: str, counts: Mapping[str, int]) -> Table:
    """Account for every row of the input."""
    frame = pl.DataFrame({"what": list(counts), "count": list(counts.values())}).filter(pl.col("count") > 0)
    frame = frame.with_columns(share=pl.col("count") / pl.col("count").sum())
    return Table(name, caption, frame, {"what": "What it was", "count": unit, "share": "Share"}, {"share": ".1%"})


def in_words(statuses: Mapping[str, int]) -> dict[str, int]:
    """Name statuses for a reader."""
    return {STATUS_WORDS.get(status, status): count for status, count in statuses.items()}


def name_cautions(scoring: Scoring) -> list[Caution]:
    """Say that a bundled model's scores rest partly on the channel's name."""
    name = str(scoring.model).split(" ")[0]
    text = (
        "Where the input names the channel, this model reads the name too, which moves all of a channel’s videos "
        f"alike. To see what the titles say by themselves, use --model {name}-title."
    )
    return [Caution(text)] if name in ("default", "fast") else []


def method_section(scoring: Scoring, *details: str) -> Section:
    """Say what the scores are, and what the intervals leave out."""
    source = f"the model “{scoring.model}”" if scoring.model else "the input file"
    if scoring.limits:
        scale = "They run from −3 (very liberal) to +3 (very conservative) on the US spectrum, with 0 at the centre."
    elif scoring.signed:
        scale = "They keep that source’s own scale; this report reads negative as left and positive as right."
    else:
        scale = "They keep that source’s own scale, whose centre is not known, so this report names no sides."
    origin = f"Scores come from {source}. {scale}" if scoring.has_score else f"Classes come from {source}."
    caution = (
        "A model reads text, such as a title; it does not watch the video. It can mistake a quotation or a "
        "joke for a stance, and its scores lean toward the middle. The intervals show the uncertainty that comes from "
        "having a limited number of videos, not errors that the model makes throughout."
    )
    opening = f"{origin} {_FILTER_WORDS[scoring.filter]}"
    return Section("How to read this", [opening, *details, Caution(caution), *name_cautions(scoring)])
