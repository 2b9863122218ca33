"""The evaluation report's figures."""

from typing import TYPE_CHECKING

import polars as pl

from ytlean.reports import palette

if TYPE_CHECKING:
    import altair as alt

_CALIBRATION_AXES = {
    "leaning": ("Probability of the likeliest class", "Share correct"),
    "ideology": ("Predicted score", "Mean true score"),
    "political": ("Probability of being political", "Share political"),
}


def _model_color(rows: pl.DataFrame) -> "alt.Color":
    import altair as alt

    return alt.Color("model:N", title=None, scale=alt.Scale(domain=rows["model"].unique(maintain_order=True).to_list()))


def comparison(measures: pl.DataFrame, title: str) -> "alt.LayerChart":
    """Draw one measure of each model and baseline, on its interval."""
    import altair as alt

    base = alt.Chart(measures).encode(y=alt.Y("model:N", title=None, sort=measures["model"].to_list()))
    interval = base.mark_rule().encode(x=alt.X("low:Q", title=title), x2="high:Q")
    color = alt.condition("datum.is_baseline", alt.value(palette.CENTER), alt.value(palette.ACCENT))
    return interval + base.mark_circle(size=70, opacity=1).encode(x="value:Q", color=color)


def confusion(cells: pl.DataFrame) -> "alt.LayerChart":
    """Draw one model's confusion matrix, shading each cell by its share of the row."""
    import altair as alt

    shares = cells.with_columns(share=pl.col("rows") / pl.col("rows").sum().over("true"))
    order = cells["predicted"].unique(maintain_order=True).to_list()
    base = alt.Chart(shares, title=cells["model"][0], height=alt.Step(34)).encode(
        x=alt.X("predicted:N", title="Predicted", sort=order, axis=alt.Axis(labelAngle=-30)),
        y=alt.Y("true:N", title="True", sort=order),
    )
    shade = alt.Color(
        "share:Q", scale=alt.Scale(domain=[0, 1], range=["white", palette.ACCENT], interpolate="lab"), legend=None
    )
    ink = alt.when(alt.datum.share > 0.65).then(alt.value("white")).otherwise(alt.value(palette.INK))
    return base.mark_rect().encode(color=shade) + base.mark_text().encode(
        text=alt.Text("rows:Q", format=","), color=ink
    )


def calibration(bins: pl.DataFrame) -> "alt.LayerChart":
    """Draw what was observed against what was predicted, over the line on which they are equal."""
    import altair as alt

    across, up = _CALIBRATION_AXES[bins["target"][0]]
    values = pl.concat([bins["predicted"], bins["observed"]])
    ends = [values.min(), values.max()] if bins["target"][0] == "ideology" else [0.0, 1.0]
    axes = {
        "x": alt.X("predicted:Q", title=across, scale=alt.Scale(zero=False)),
        "y": alt.Y("observed:Q", title=up, scale=alt.Scale(zero=False)),
    }
    diagonal = alt.Chart(pl.DataFrame({"predicted": ends, "observed": ends})).encode(**axes)
    lines = alt.Chart(bins).encode(**axes, color=_model_color(bins))
    dots = lines.mark_circle(opacity=1).encode(size=alt.Size("rows:Q", scale=alt.Scale(range=[10, 120]), legend=None))
    return diagonal.mark_line(color=palette.CENTER, strokeDash=[4, 4]) + lines.mark_line() + dots


def by_year(rows: pl.DataFrame, title: str) -> "alt.LayerChart":
    """Draw one measure by year of upload, in its interval."""
    import altair as alt

    years = rows.with_columns(year=pl.col("group").cast(pl.Int64))
    ticks = years["year"].unique().sort()
    across = alt.X(
        "year:Q",
        title="Year of upload",
        axis=alt.Axis(format="d", values=ticks.to_list(), labelOverlap=True),
        scale=alt.Scale(zero=False, nice=False),
    )
    base = alt.Chart(years).encode(x=across, color=_model_color(rows))
    band = base.mark_area(opacity=0.15).encode(y=alt.Y("low:Q", title=title), y2="high:Q")
    return band + base.mark_line(point=True).encode(y="value:Q")
