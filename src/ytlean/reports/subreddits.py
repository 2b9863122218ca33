"""The report of `ytlean subreddits`."""

from collections.abc import Mapping

import polars as pl

from ytlean.reports.report import Figure, Headlines, Report, Section, Table
from ytlean.reports.scale import funnel_table
from ytlean.reports.scale_charts import dimension_pairs

_HEADINGS = {
    "subreddit": "Subreddit", "videos": "Videos", "distance": "Distance from the seeds", "limit": "Limit",
    "seed_share": "Sharing with seeds", "removed_in": "Round",
}  # fmt: skip
_FORMATS = {"seed_share": ".0%"}


def _plots(roster: pl.DataFrame, rounds: pl.DataFrame, number: int, name: str, when: str) -> Figure | None:
    points = rounds.filter(round=number).join(roster, on="subreddit", maintain_order="left")
    dimensions = sum(column.name.startswith("dim_") and not column.has_nulls() for column in points)
    role = (
        pl.when(status="outlier").then(pl.lit("Removed"))
        .when(origin="seed").then(pl.lit("Seed"))
        .otherwise(pl.lit("Added"))
    )  # fmt: skip
    caption = f"The subreddits in the first {dimensions} dimensions of correspondence analysis, {when}."
    points = points.with_columns(role=role)
    return Figure(name, caption, lambda: dimension_pairs(points, dimensions)) if dimensions > 1 else None


def subreddits_report(
    roster: pl.DataFrame,
    rounds: pl.DataFrame,
    network: Mapping[str, int],
    settings: Mapping[str, float],
    network_funnel: pl.DataFrame,
    matrix_funnel: pl.DataFrame,
) -> Report:
    """Describe the candidates in `roster`, and what became of them."""
    listed = roster.filter(pl.col("status").is_in(["checked", "unchecked"]))
    removed = roster.filter(status="outlier").sort("videos", "subreddit", descending=[True, False])
    added = listed.filter(pl.col("origin") != "seed").sort(
        "distance", descending=True, nulls_last=True, maintain_order=True
    )
    counts = {
        "listed": listed.height,
        "seeds": listed.height - added.height,
        "added": added.height,
        "removed": removed.height,
        "unchecked": added.filter(status="unchecked").height,
        "thin": roster.filter(status="thin").height,
    }
    last_round = rounds["round"][-1]
    caption = "Removed. Those within the limit or without a distance were tied to the seeds only through outliers."
    outliers = [
        f"A subreddit is removed if its third nearest seed is more than {settings['distance']:g} away in these "
        "dimensions (and more than three times as far as is usual among the seeds), and it shares its videos with "
        "seeds less than half as much as the median seed does. The fit is then repeated until none is removed. "
        "Overrule a decision with --keep or --drop.",
        _plots(roster, rounds, 1, "before", "before any was removed"),
        _plots(roster, rounds, last_round, "after", "in the last round") if last_round > 1 else None,
        Table("removed", caption, removed, _HEADINGS, _FORMATS, rows=40) if removed.height else None,
    ]
    additions = [
        Table("added", "Added to the seeds, furthest first.", added.drop("removed_in"), _HEADINGS, _FORMATS)
        if added.height
        else "No subreddit was added to the seeds.",
        f"Candidates with too few shared videos to be placed are listed only if seeds also posted a quarter of their "
        f"videos: {counts['unchecked']:,} were listed and {counts['thin']:,} left out.",
    ]
    shown = {name: name.capitalize() for name in ("subreddit", "side", "origin", "status", "videos")}
    sections = [
        Section("", [Headlines([(f"{counts[name]:,}", name) for name in ("listed", "seeds", "added", "removed")])]),
        Section("Outliers", outliers),
        Section("Additions", additions),
        Section(
            "The network",
            [
                f"Leiden divided {network['subreddits']:,} subreddits, joined by {network['ties']:,} ties, into "
                f"{network['communities']:,} communities of at most {network['largest_community']} members. Those "
                "that hold a seed supplied the candidates.",
                funnel_table("network-filters", network_funnel),
                Table("candidates", "Every seed and candidate.", roster, shown, rows=10),
            ],
        ),
        Section("The matrix", [funnel_table("matrix-filters", matrix_funnel)]),
    ]
    numbers = counts | {
        "network": network,
        "settings": settings,
        "outliers": removed["subreddit"],
        "filters": {"network": network_funnel, "matrix": matrix_funnel},
    }
    summary = (
        f"Listed {counts['listed']:,} subreddits: {counts['seeds']:,} seeds and {counts['added']:,} from their "
        f"communities. Left out {counts['removed']:,} outliers and {counts['thin']:,} with too little to go on."
    )
    return Report("Political subreddits", sections, numbers, listed.select(list(shown)), summary)
