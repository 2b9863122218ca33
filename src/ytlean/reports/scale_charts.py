"""The figures of the `scale` and `subreddits` reports."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ytlean.reports import palette

if TYPE_CHECKING:
    import altair as alt

_SIDE_COLORS = {"Left seed": palette.LEFT, "Right seed": palette.RIGHT, "Other": palette.CENTER}
_ROLE_COLORS = {"Seed": palette.ACCENT, "Added": palette.CENTER, "Removed": palette.NEUTRAL_COLORS[1]}
_MOST_POINTS = 1500


def _colour(field: str, colours: dict[str, str], frame: pl.DataFrame) -> "alt.Color":
    import altair as alt

    shown = {name: colour for name, colour in colours.items() if name in frame[field]}
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None) if len(shown) > 1 else None)


def _by_side(subreddits: pl.DataFrame) -> "tuple[pl.DataFrame, alt.Color]":
    names = pl.col("side").replace_strict({"left": "Left seed", "right": "Right seed"}, default="Other")
    frame = subreddits.top_k(_MOST_POINTS, by=[pl.col("side").is_not_null(), "videos", "subreddit"])
    frame = frame.with_columns(side=names).sort(pl.col("side") != "Other", "subreddit")
    return frame, _colour("side", _SIDE_COLORS, frame)


def _dimension(channel: type, number: int) -> "alt.X | alt.Y":
    import altair as alt

    return channel(f"dim_{number}:Q", title=f"Dimension {number}", scale=alt.Scale(padding=12, nice=False))


def ranked_subreddits(subreddits: pl.DataFrame, items: str) -> "alt.LayerChart":
    """Draw Lai et al.'s Figure 2: subreddits from left to right, sized by their videos."""
    import altair as alt

    frame, colour = _by_side(subreddits)
    base = alt.Chart(frame).encode(
        y=alt.Y("subreddit:N", sort=frame.sort("ideology")["subreddit"].to_list(), title=None, axis=alt.Axis(grid=True))
    )
    x = alt.X("ideology:Q", title="Ideology (left to right)", scale=alt.Scale(padding=14, nice=False))
    legend = alt.Legend(values=np.unique(frame["videos"].sort()[[0, -1]]).tolist(), titleOrient="left", orient="bottom")
    size = alt.Size("videos:Q", scale=alt.Scale(range=[20, 300]), title=items.capitalize(), legend=legend)
    dots = base.mark_circle(opacity=0.75).encode(x=x, size=size, color=colour)
    whiskers = base.mark_rule().encode(x="ideology_low:Q", x2="ideology_high:Q")
    layers = [dots, whiskers] if frame["ideology_low"].is_not_null().any() else [dots]
    return alt.layer(*layers).properties(height=alt.Step(17))


def spread_of_videos(videos: pl.DataFrame, items: str) -> "alt.Chart":
    """Draw a histogram."""
    import altair as alt

    counts, edges = np.histogram(videos["ideology"].to_numpy(), bins=int(np.clip(np.sqrt(videos.height), 8, 50)))
    frame = pl.DataFrame({"start": edges[:-1], "end": edges[1:], "count": counts})
    return (
        alt.Chart(frame, height=180)
        .mark_bar(color=palette.CENTER)
        .encode(
            x=alt.X("start:Q", bin="binned", title="Ideology (left to right)", axis=alt.Axis(format=".1f")),
            x2="end:Q",
            y=alt.Y("count:Q", title=items.capitalize()),
        )
    )


def axis_in_plane(subreddits: pl.DataFrame, axis: np.ndarray) -> "alt.LayerChart":
    """Draw the subreddits in the two dimensions that the axis draws on most, and the axis through the origin."""
    import altair as alt

    one, other = sorted(np.argsort(-np.abs(axis), kind="stable")[:2] + 1)
    names, direction = [f"dim_{one}", f"dim_{other}"], axis[[one - 1, other - 1]]
    frame, colour = _by_side(subreddits)
    along = frame[names].to_numpy() @ direction / (direction @ direction)
    line = pl.DataFrame(np.outer([along.min(), along.max()], direction), names, orient="row")
    position = {"x": _dimension(alt.X, one), "y": _dimension(alt.Y, other)}
    points = alt.Chart(frame[[*names, "side"]]).mark_circle(size=45, opacity=0.7).encode(color=colour, **position)
    return alt.layer(points, alt.Chart(line).mark_line(color=palette.INK, strokeWidth=1).encode(**position))


def two_methods(videos: pl.DataFrame, subreddits: pl.DataFrame, titles: tuple[str, ...]) -> "list[alt.Chart]":
    """Draw the item response model's estimates against correspondence analysis's."""
    import altair as alt

    return [
        alt.Chart(frame[["ideology_ca", "ideology"]].sample(min(frame.height, _MOST_POINTS // 2), seed=0), title=title)
        .mark_circle(size=22, opacity=0.5)
        .encode(x=alt.X("ideology_ca:Q", title="Correspondence analysis"), y=alt.Y("ideology:Q", title="IRT"))
        for frame, title in zip((videos, subreddits), titles, strict=True)
    ]


def dimension_pairs(points: pl.DataFrame, dimensions: int) -> "list[alt.LayerChart]":
    """Draw each dimension against the next, naming the removed subreddit at each extreme."""
    import altair as alt

    points = points.top_k(_MOST_POINTS, by=[pl.col("role") == "Removed", "subreddit"])
    points = points.sort(pl.col("role") == "Removed", pl.col("role") == "Seed", "subreddit")
    panels = []
    for first in range(1, dimensions):
        x, y = f"dim_{first}", f"dim_{first + 1}"
        frame = points[["subreddit", "role", x, y]]
        position = {"x": _dimension(alt.X, first), "y": _dimension(alt.Y, first + 1)}
        dots = alt.Chart(frame).mark_circle(size=36, opacity=0.65).encode(color=_colour("role", _ROLE_COLORS, frame))
        layers = [dots.encode(**position)]
        for is_right, named in _far_apart(frame.filter(role="Removed"), frame, x, y).group_by(
            "is_right", maintain_order=True
        ):
            text = alt.Chart(named).mark_text(align="right" if is_right[0] else "left", dx=-7 if is_right[0] else 7)
            layers.append(text.encode(text="subreddit:N", **position))
        panels.append(alt.layer(*layers))
    return panels


def _far_apart(named: pl.DataFrame, frame: pl.DataFrame, x: str, y: str) -> pl.DataFrame:
    """Pick the outermost point in each horizontal band, so that the labels do not collide."""
    low, span = frame[[x, y]].min().row(0), np.ptp(frame[[x, y]].to_numpy(), axis=0) + 1e-9
    named = named.with_columns(height=(pl.col(y) - low[1]) / span[1], is_right=pl.col(x) > low[0] + span[0] / 2)
    chosen: list[dict] = []
    for row in named.sort(pl.col(x) ** 2 + pl.col(y) ** 2, descending=True).iter_rows(named=True):
        if all(abs(row["height"] - other["height"]) > 0.09 for other in chosen):
            chosen.append(row)
    return pl.DataFrame(chosen, named.schema).sort("is_right")
