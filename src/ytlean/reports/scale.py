"""The report of `ytlean scale`."""

from functools import partial

import polars as pl

from ytlean.reports import scale_charts as charts
from ytlean.reports.report import Caution, Figure, Headlines, Report, Section, Table
from ytlean.scaling.axis import angle_to_first_dimension
from ytlean.scaling.placement import Placement, Settings

_NAMED_SUBREDDITS = 45
_METHODS = {"ca": "correspondence analysis", "irt": "the item response model"}


def funnel_table(name: str, funnel: pl.DataFrame, items: str = "videos", groups: str = "subreddits") -> Table:
    """Show what was left after each filter."""
    headings = {"step": "Filter", "posts": "Rows left", "posts_dropped": "Rows dropped"}
    headings |= {"videos": f"{items.capitalize()} left", "subreddits": f"{groups.capitalize()} left"}
    return Table(name, "What each filter left, in the order applied.", funnel, headings)


def _scale_section(placement: Placement, settings: Settings, items: str, groups: str) -> Section:
    subreddits = placement.subreddits
    shown = subreddits.top_k(_NAMED_SUBREDDITS, by=["videos", "subreddit"])
    which = (
        f"The {shown.height} largest of {subreddits.height:,} {groups}"
        if shown.height < subreddits.height
        else f"All {groups}"
    )
    lines = f" Lines are {settings.interval:.0%} intervals." if shown["ideology_low"].is_not_null().any() else ""
    headings = {
        "subreddit": "Name", "ideology": "Ideology", "ideology_low": "Low", "ideology_high": "High",
        "side": "Seed's side", "videos": items.capitalize(), "anchor": "Anchor", "ideology_now": "By the new data",
    }  # fmt: skip
    return Section(
        "The scale",
        [
            Figure(
                "subreddits",
                f"{which}, from left to right, sized by their {items} (Lai et al.'s Figure 2).{lines}",
                partial(charts.ranked_subreddits, shown, items),
            ),
            Table("subreddits", f"The {groups}, from the left.", subreddits, headings, rows=10),
            Figure(
                "videos",
                f"Where the {items} lie. Zero is this data's average, which need not be the political centre.",
                partial(charts.spread_of_videos, placement.videos, items),
            ),
        ],
    )


def _axis_section(placement: Placement, settings: Settings, groups: str, *, projected: bool) -> Section:
    count, test = len(placement.axis), placement.separation
    if settings.axis == "first":
        rule = "Correspondence analysis's axis is its first dimension, as in Lai et al."
    else:
        rule = (
            "Correspondence analysis's axis runs from the left seeds' centroid to the right seeds' in the first "
            f"{count} dimensions, with less weight on those where the seeds disagree. It lies at "
            f"{angle_to_first_dimension(placement.axis):.0f}° to the first, which Lai et al. use."
        )
    dimensions = pl.DataFrame({"dimension": range(1, count + 1), "inertia": placement.inertias}).with_columns(
        share_of_total=pl.col("inertia") / placement.total_inertia, weight_in_axis=placement.axis
    )
    plane = f"The {groups} in the two dimensions that weigh most in the axis, which is the line."
    return Section(
        "The saved scale's axis" if projected else "The axis",
        [
            rule + (" The item response model starts from it." if settings.method == "irt" else ""),
            f"The sides of {test.left} left and {test.right} right seeds correlate at {test.correlation:.2f} with "
            f"their places (permutation p = {test.p_value:.2g}), and {test.in_order:.0%} of left-right pairs are in "
            "order."
            if test
            else None,
            Figure("axis", plane, partial(charts.axis_in_plane, placement.subreddits, placement.axis))
            if count > 1
            else None,
            Table(
                "dimensions",
                "Each dimension's principal inertia, and its part in the axis.",
                dimensions,
                formats={"inertia": ".6f", "share_of_total": ".1%"},
            ),
        ],
    )


def _robustness_section(robustness: pl.DataFrame, items: str, groups: str) -> Section:
    headings = {"check": "Check", "runs": "Runs", "failed": "No scale"}
    for column, name in (("videos", items), ("subreddits", groups)):
        headings |= {f"{column}_median": f"{name.capitalize()}: median", f"{column}_lowest": "Lowest"}
    caption = "Correlations between the full fit and fits to changed data, each with its own axis."
    formats = {name: ".3f" for name in headings if "_" in name}
    return Section("Robustness", [Table("robustness", caption, robustness, headings, formats)])


def _irt_section(placement: Placement, comparison: dict[str, float | None], items: str, groups: str) -> Section:
    titles = tuple(
        name.capitalize() + ("" if r is None else f": r = {r:.3f}")
        for name, r in zip((items, groups), comparison.values(), strict=True)
    )
    return Section(
        "The item response model",
        [
            f"A probit model, with an intercept for each of the {items} and {groups}. The more numerous of the two are "
            "integrated out by quadrature, and the others' posterior is a Laplace approximation. Each set has its own "
            f"standard units, so compare {items} with {items}, and {groups} with {groups}.",
            Table("convergence", "Convergence checks.", pl.DataFrame(placement.checks, strict=False)),
            Figure(
                "methods",
                "The two methods' estimates (at most 750 random points a panel).",
                partial(charts.two_methods, placement.videos, placement.subreddits, titles),
            ),
        ],
    )


def scale_report(
    placement: Placement, settings: Settings, funnel: pl.DataFrame, *, projected: bool, are_videos: bool
) -> Report:
    """Describe a scale. Its numbers are also what a later projection reads."""
    items, groups = ("videos", "subreddits") if are_videos else ("items", "communities")
    counts = {"videos": placement.videos.height, "subreddits": placement.subreddits.height}
    how = "on a saved scale" if projected else f"by {_METHODS[settings.method]}"
    headlines = [(f"{counts['videos']:,}", items), (f"{counts['subreddits']:,}", groups)]
    sections = [
        Section(
            "", [Headlines([*headlines, (f"{funnel['posts'][-1]:,}", "rows used")]), *map(Caution, placement.cautions)]
        ),
        _scale_section(placement, settings, items, groups),
        _axis_section(placement, settings, groups, projected=projected),
    ]
    if placement.comparison:
        sections.append(_irt_section(placement, placement.comparison, items, groups))
    if placement.robustness is not None:
        sections.append(_robustness_section(placement.robustness, items, groups))
    sections.append(Section("Filters", [funnel_table("filters", funnel, items, groups)]))
    numbers = counts | {
        "settings": settings,
        "projected": projected,
        "axis": placement.axis,
        "angle_to_first_dimension": angle_to_first_dimension(placement.axis),
        "inertias": placement.inertias,
        "total_inertia": placement.total_inertia,
        "separation": placement.separation,
        "robustness": placement.robustness,
        "convergence": placement.checks or None,
        "correlation_of_methods": placement.comparison,
        "filters": funnel,
        "cautions": placement.cautions,
    }
    summary = f"Placed {counts['videos']:,} {items} and {counts['subreddits']:,} {groups} {how}."
    return Report("Ideological scale", sections, numbers, placement.subreddits, summary)
