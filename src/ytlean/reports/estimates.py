"""The report of corrected estimates."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from ytlean.reports import palette
from ytlean.reports.interval_tables import Blocks, interval_table
from ytlean.reports.report import Caution, Figure, Report, Section
from ytlean.reports.score_wording import counted, span, written

if TYPE_CHECKING:
    import altair as alt

NOT_RANDOM = (
    "The labelled videos' scores differ from the others' by more than chance allows, so the sample does not look "
    "random. The correction holds only if every video had the same chance of being labelled."
)
FEW_CLUSTERS = 20
MAX_DRAWN = 12
_METHODS = {"naive": "Scores alone", "labels_only": "Labels alone", "estimate": "Corrected"}
_COLORS = ["#aa4499", palette.CENTER, palette.ACCENT]
_PARTS = {"Means": ("mean", "group mean"), "Differences": ("difference",), "Regression": ("coefficient",)}


def _chart(rows: pl.DataFrame) -> "alt.LayerChart":
    import altair as alt

    long = pl.concat(
        rows.select("term", method=pl.lit(label), value=name, low=f"{name}_low", high=f"{name}_high")
        for name, label in _METHODS.items()
    )
    order = list(_METHODS.values())
    base = alt.Chart(long).encode(
        y=alt.Y("term:N", title=None, sort=None, scale=alt.Scale(paddingInner=0.35, paddingOuter=0.2)),
        yOffset=alt.YOffset("method:N", scale=alt.Scale(domain=order)),
        color=alt.Color("method:N", title=None, scale=alt.Scale(domain=order, range=_COLORS)),
    )
    return alt.layer(
        alt.Chart(pl.DataFrame({"zero": [0]})).mark_rule(color=palette.CENTER).encode(x="zero:Q"),
        base.mark_rule(strokeWidth=2).encode(x=alt.X("low:Q", title="Estimate"), x2="high:Q"),
        base.mark_circle(size=60, opacity=1).encode(x="value:Q"),
    ).properties(height=54 * rows.height)


def _style(rows: pl.DataFrame) -> str:
    smallest = rows.select((pl.col("estimate_high") - pl.col("estimate_low")).min()).item()
    return "z,.2f" if smallest is None or smallest > 0.1 else "z.3g"


def _blocks(name: str, rows: pl.DataFrame, numbers: Mapping[str, Any]) -> Blocks:
    level = f"{100 * numbers['level']:g}%"
    drawn = rows.drop_nulls("estimate").filter(pl.col("term") != "(intercept)").head(MAX_DRAWN)
    columns = {
        "term": "Term" if name == "regression" else "Group", "labelled": "Labelled rows",
        "estimate": "Corrected", "estimate_interval": f"{level} interval",
        "naive": "Scores alone", "naive_interval": f"{level} interval", "problem": "Why not corrected",
    }  # fmt: skip
    formats = dict.fromkeys(_METHODS, _style(rows))
    return [
        f"Least-squares coefficients, with {numbers['outcome']} as the outcome." if name == "regression" else None,
        Figure(name, f"Each estimate with its {level} interval.", lambda: _chart(drawn)),
        interval_table(
            name, "The download adds standard errors and the labels-alone estimates.", rows, columns, formats
        ),
    ]


def _summary(results: pl.DataFrame, numbers: Mapping[str, Any]) -> str:
    """State the result that the options asked for most directly."""
    kind = pl.col("kind")
    slopes = results.filter(kind == "coefficient").slice(1)
    main = pl.concat([slopes, results.filter(kind == "difference"), results]).head(1)
    row, style = main.row(0, named=True), _style(main)
    subject = {"coefficient": "The coefficient of {}", "difference": "The difference, {},"}.get(row["kind"], "The mean")
    return (
        f"{subject.format(row['term'])} is {written(row['estimate'], style)} ({100 * numbers['level']:g}% interval "
        f"{span(row['estimate_low'], row['estimate_high'], style)}) once corrected with "
        f"{numbers['labelled_videos']:,} labelled videos. The scores alone give {written(row['naive'], style)}."
    )


def estimates_report(results: pl.DataFrame, numbers: Mapping[str, Any]) -> Report:
    """Set the corrected estimates beside the naive ones."""
    clusters = numbers["clusters"]
    few = {name: count for name, count in clusters.items() if count < FEW_CLUSTERS}
    cautions: Blocks = [
        None if numbers["sample_looks_random"] else Caution(NOT_RANDOM),
        *(
            Caution(f"There are only {count} clusters by {name}, so the intervals are rough.")
            for name, count in few.items()
        ),
    ]
    parts = {heading: results.filter(pl.col("kind").is_in(kinds)) for heading, kinds in _PARTS.items()}
    reasons = {"of ads, music, posts and other entries": numbers["not_videos"]}
    reasons |= {f"with no {name}": count for name, count in numbers["left_out"].items()}
    left_out = "".join(f" Left out: {counted(count, 'row')} {reason}." for reason, count in reasons.items() if count)
    clustered = " and ".join(f"{name} ({count:,})" for name, count in clusters.items())
    method: Blocks = [
        "A model’s scores shrink toward the centre and carry errors of their own, so statistics computed on them are "
        "biased however many videos there are. The corrected estimate measures that bias on the labelled videos and "
        "removes it (prediction-powered inference). It estimates what these coders would have given had they labelled "
        "every video, on their scale.",
        f"The data has {numbers['rows']:,} rows and {numbers['videos']:,} different videos.{left_out} "
        + (f"Errors are clustered by {clustered}." if clusters else "Rows are taken to be independent."),
        f"Coders found {numbers['not_political_videos']:,} sampled videos not political. The corrected estimates "
        "describe the videos that they would find political."
        if numbers["not_political_videos"]
        else None,
    ]
    sections = [
        *([Section("", cautions)] if any(cautions) else []),
        *(Section(heading, _blocks(heading.lower(), rows, numbers)) for heading, rows in parts.items() if rows.height),
        Section("How to read this", method),
    ]
    return Report(
        "Corrected estimates", sections, {**numbers, "estimates": results}, results, _summary(results, numbers)
    )
