"""The topic report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from ytlean.analysis.selection import Scoring
from ytlean.analysis.topics import Topics
from ytlean.reports import palette
from ytlean.reports.interval_tables import interval_table
from ytlean.reports.report import Caution, Figure, Report, Section, Table
from ytlean.reports.score_charts import name_axis, score_axis
from ytlean.reports.score_wording import STATUS_WORDS, counted, counts_table

if TYPE_CHECKING:
    import altair as alt

MAX_CURVES = 12
_COLORS = {"left": palette.LEFT, "neither": palette.CENTER, "right": palette.RIGHT}
_STATUS_WORDS = {
    "ok": "Modelled",
    "not_video": STATUS_WORDS["not_videos"],
    "no_text": "No text",
    "no_score": "No score, as when a video is not political",
    "repeat": "A repeat of an earlier row",
    "no_known_words": "No word in the vocabulary",
}
_SHORT = pl.col("words").str.split(", ").list.head(3).list.join(", ")
_LABEL = pl.format("{}. {}", "topic", _SHORT)


@dataclass(frozen=True, repr=False)
class TopicReport(Report):
    """A report, with the two tables that are too large for its page.

    Attributes:
        shares: One row for each input row: its `status`, and its share of each topic.
        words: Each stem's probability in each topic.
    """

    shares: pl.DataFrame = field(default_factory=pl.DataFrame)
    words: pl.DataFrame = field(default_factory=pl.DataFrame)


def _effects_chart(topics: pl.DataFrame) -> "alt.LayerChart":
    import altair as alt

    rows = topics.select("effect", "effect_low", "effect_high", "leans", label=_LABEL)
    color = alt.Color("leans:N", scale=alt.Scale(domain=list(_COLORS), range=list(_COLORS.values())), legend=None)
    base = alt.Chart(rows).encode(y=name_axis(rows["label"]), color=color)
    x = alt.X("effect_low:Q", title="Change in share per point rightward", axis=alt.Axis(format="~%"))
    return alt.layer(
        alt.Chart(pl.DataFrame({"zero": [0]})).mark_rule(color=palette.CENTER).encode(x="zero:Q"),
        base.mark_rule(strokeWidth=2.5).encode(x=x, x2="effect_high:Q"),
        base.mark_circle(size=80, opacity=1, stroke="white").encode(x="effect:Q"),
    )


def _curve_panels(found: Topics, scoring: Scoring) -> list[Any]:
    import altair as alt

    strongest = found.topics.top_k(MAX_CURVES, by=pl.col("effect").abs()).sort("topic")
    curves = found.curves.join(strongest, on="topic", how="semi").with_columns(
        pl.col("share", "low", "high").clip(0, 1)
    )
    scale = alt.Scale(domain=[0, curves.select(pl.min_horizontal(pl.max("high"), 1.5 * pl.max("share"))).item()])
    panels = []
    for topic, label, leans in strongest.select("topic", _LABEL.alias("label"), "leans").iter_rows():
        base = alt.Chart(curves.filter(pl.col("topic") == topic)).encode(x=score_axis("ideology", scoring))
        y = alt.Y("low:Q", title="Share", scale=scale, axis=alt.Axis(format="%", tickCount=3))
        band = base.mark_area(color=_COLORS[leans], opacity=0.2, clip=True).encode(y=y, y2="high:Q")
        line = base.mark_line(color=_COLORS[leans], strokeWidth=2).encode(y="share:Q")
        panels.append((band + line).properties(title=alt.Title(label, limit=290), height=95))
    return panels


def _summary(topics: pl.DataFrame, videos: int, text: str) -> str:
    summary = f"{topics.height} topics in {counted(videos, text)}."
    for side, position in (("left", 0), ("right", -1)):
        if (leaning := topics.filter(pl.col("leans") == side)).height:
            summary += f" The one that rises most to the {side} is “{leaning.select(_SHORT)[position, 0]}”."
    return summary if (topics["leans"] != "neither").any() else f"{summary} None clearly rises to either side."


def topics_report(
    found: Topics, rows: pl.DataFrame, counts: Mapping[str, int], text: str, scoring: Scoring
) -> TopicReport:
    """Show each topic's words, example videos and effect."""
    topics, model = found.topics, found.model
    columns = {
        "topic": "Topic",
        "words": "Words",
        "share": "Share",
        "effect": "Effect",
        "effect_interval": "95% interval",
    }
    clustered = f"are clustered by channel ({found.clusters:,})" if found.clusters else "take videos to be independent"
    sections = [
        Section(
            "Topics and ideology",
            [
                Figure(
                    "topic-effects",
                    "How much each topic’s share of a video changes with one point of ideology, with its 95% interval. "
                    "Grey marks an interval that includes zero.",
                    lambda: _effects_chart(topics),
                ),
                interval_table(
                    "topics",
                    "Each topic’s words that are both frequent in it and rare in the others (FREX).",
                    topics,
                    columns,
                    {"share": ".1%", "effect": "+z.1%"},
                    shown=topics.height,
                ),
                Figure(
                    "topic-curves",
                    "Expected share along the scale, with 95% bands. A topic of the centre has a hump and no slope."
                    + (f" These are the {MAX_CURVES} with the largest effects." if topics.height > MAX_CURVES else ""),
                    lambda: _curve_panels(found, scoring),
                ),
            ],
        ),
        Section(
            "Example videos",
            [
                Table(
                    "topic-examples",
                    "The videos with the largest share of each topic, one from a channel.",
                    found.examples.join(topics.select("topic", label=_LABEL), on="topic", maintain_order="left"),
                    {"label": "Topic", "title": "Video", "ideology": "Score", "share": "Share"},
                    {"share": ".0%"},
                    found.examples.height,
                )
            ],
        ),
        Section(
            "How to read this",
            [
                f"A structural topic model was fitted to {len(model.vocabulary):,} word stems, with each video’s "
                f"ideology score shaping its expected topic shares. Intervals {clustered}, and hold the topics’ words "
                "fixed. About one topic in twenty will show an effect by chance.",
                Caution(
                    "If a model scored these videos from the same words, topics and scores are bound to be related. "
                    "Only transcripts, or scores from a Reddit scale, make this an independent check."
                ),
                counts_table(
                    "topic-rows", "Every input row.", "Rows", {_STATUS_WORDS[key]: n for key, n in counts.items()}
                ),
            ],
        ),
    ]
    numbers = {
        "text": text,
        "rows": counts,
        "vocabulary": len(model.vocabulary),
        "clusters": found.clusters,
        "iterations": len(model.bound),
        "converged": model.converged,
        "bound": model.bound[-1],
        "topics": topics,
        "examples": found.examples,
        "curves": found.curves,
    }
    summary = _summary(topics, counts["ok"], text)
    return TopicReport("Topics by ideology", sections, numbers, topics, summary, rows, found.words)
