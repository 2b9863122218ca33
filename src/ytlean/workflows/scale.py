"""`ytlean scale`: place videos and subreddits by who shares what."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl

from ytlean.core.atomic import check_not_input, check_output_folder
from ytlean.core.errors import InputError
from ytlean.core.progress import note, warn
from ytlean.reports.scale import scale_report
from ytlean.scaling.axis import AxisRule, has_both_sides
from ytlean.scaling.blas import one_blas_thread
from ytlean.scaling.matrix import Funnel, Transform, build_matrix, filtered_matrix, heavy_enough
from ytlean.scaling.placement import Method, Placement, Settings, place_by_correspondence, place_by_irt
from ytlean.scaling.projection import project
from ytlean.sources.posts import TEXT_ROLES, Layout, Posts, read_posts
from ytlean.sources.seeds import name_keys, read_seeds, sides_of
from ytlean.sources.tables import Source
from ytlean.workflows.scale_folder import MARKER, Scale, load_anchors

MAX_DIMENSIONS, MAX_REPEATS = 50, 10_000
# A table with this many of the bundled subreddits is taken to be Reddit at large, most of which is not politics.
_LOOKS_LIKE_REDDIT = 10

Codes = str | Sequence[str | int]


def _check(settings: Settings) -> None:
    for name, choices in (("method", Method), ("axis", AxisRule), ("transform", Transform)):
        if (value := getattr(settings, name)) not in get_args(choices):
            raise InputError(f"--{name} cannot be {value!r}. Choose from {', '.join(get_args(choices))}.")
    ranges = {
        "dimensions": (1, MAX_DIMENSIONS), "interval": (0.01, 0.999), "bootstrap": (0, MAX_REPEATS),
        "robustness": (0, MAX_REPEATS), "min_subreddits": (1, 10**9), "min_videos": (1, 10**9), "seed": (0, 2**63),
    }  # fmt: skip
    for name, (least, most) in ranges.items():
        if not least <= (value := getattr(settings, name)) <= most:
            raise InputError(f"--{name.replace('_', '-')} is {value}, but must be from {least:,} to {most:,}.")


def _codes(codes: Codes) -> list[str]:
    return [str(code) for code in (codes.split(",") if isinstance(codes, str) else codes) if code != ""]


def _read(links: Source, layout: Layout, listed: list[str] | None, *, bundled: bool) -> tuple[Posts, Funnel]:
    posts = read_posts(links, layout, only=listed, further=TEXT_ROLES)
    if bundled and listed:
        if (found := posts.frame["subreddit"].n_unique()) < _LOOKS_LIKE_REDDIT:
            return _read(links, layout, None, bundled=True)
        note(f"Using the {found} subreddits that are on the bundled list. `ytlean subreddits` finds more.")
    funnel = Funnel(posts.reading)
    if listed is not None:
        remedy = "The table has none of the listed subreddits: check their spelling and --community."
        funnel.record("In a listed subreddit", posts.frame, remedy)
    if posts.weight is None:
        note("There is no score column, so each row counts 1. To weigh rows, name a column with --weight.")
    return posts, funnel


def _fit(
    frame: pl.DataFrame, seeds: dict[str, int], settings: Settings, funnel: Funnel, *, must_use_sides: bool
) -> tuple[Placement, Settings]:
    matrix = filtered_matrix(
        frame,
        funnel,
        transform=settings.transform,
        min_subreddits=settings.min_subreddits,
        min_videos=settings.min_videos,
    )
    sides = sides_of(matrix.subreddits, seeds)
    if settings.axis == "seeds" and not has_both_sides(sides):
        if must_use_sides:
            raise InputError(
                f"The axis needs seeds on both sides, but the filters left {(sides < 0).sum()} left and "
                f"{(sides > 0).sum()} right seeds among {len(sides):,} subreddits. Give more of them a side, lower "
                "--min-subreddits or --min-videos, or use --axis first."
            )
        settings = replace(settings, axis="first")
    with one_blas_thread():
        if settings.method == "irt":
            return place_by_irt(matrix, sides, settings, votes="yes" in frame.columns), settings
        return place_by_correspondence(matrix, sides, settings), settings


def _project(
    frame: pl.DataFrame, seeds: dict[str, int], saved: Placement, settings: Settings, funnel: Funnel
) -> Placement:
    anchors = saved.subreddits["subreddit"]
    spelling = dict(zip(name_keys(anchors), anchors, strict=True))
    names = name_keys(frame["subreddit"]).replace_strict(spelling, default=None).fill_null(frame["subreddit"])
    matrix = build_matrix(frame.with_columns(subreddit=names), transform=settings.transform)
    return project(matrix, sides_of(matrix.subreddits, seeds), saved, settings, funnel)


def _with_texts(videos: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Carry over the videos' titles and channels, so that the table can go straight to `train`."""
    roles = [role for role in TEXT_ROLES if role in posts.columns]
    if not roles:
        return videos
    texts = posts.group_by("video_id").agg(pl.col(roles).replace("", None).drop_nulls().first())
    return videos.join(texts, on="video_id", how="left", maintain_order="left")


def scale(
    links: Source,
    *,
    output: str | os.PathLike[str] | None = None,
    seeds: "Source | None" = None,
    method: Method = "ca",
    min_subreddits: int = 3,
    min_videos: int = 5,
    min_score: float | None = None,
    axis: AxisRule = "seeds",
    dimensions: int = 4,
    onto: str | os.PathLike[str] | None = None,
    all_communities: bool = False,
    item: str | None = None,
    community: str | None = None,
    weight: str | None = None,
    transform: Transform = "log",
    yes: Codes = (),
    no: Codes = (),
    wide: bool = False,
    ignore: Sequence[str] = (),
    interval: float = 0.8,
    bootstrap: int = 100,
    robustness: int = 10,
    report: bool = True,
    seed: int = 0,
) -> Scale:
    """Place videos and subreddits on one left-right scale, as in section 2.3 of Lai et al.

    Args:
        links: A table of posts, as `links` writes, or any other item-by-community table.
        output: A folder to write the scale to.
        seeds: The subreddits to use, and their sides. By default the bundled list.
        method: `ca` (correspondence analysis) or `irt` (the Bayesian item response model).
        min_subreddits: Keep videos that are in at least this many subreddits.
        min_videos: Keep subreddits that have at least this many videos.
        min_score: Keep posts that weigh at least this. By default 1 for scores, and anything above 0 for other weights.
        axis: `seeds` runs from the left seeds to the right seeds; `first` is the first dimension, as in the paper.
        dimensions: How many dimensions the seeds' axis is sought in.
        onto: A saved scale to project on, in place of a new fit.
        all_communities: Also use the subreddits that `seeds` does not list.
        item: The column of items, if they are not YouTube videos.
        community: The column of communities, if it is not `subreddit`.
        weight: The column of weights, if it is not `score`.
        transform: What a cell is made of its summed weights: `log`, `none` or `binary`.
        yes: The codes of a yes, if `weight` holds votes. Items are then questions and communities voters.
        no: The codes of a no.
        wide: The table has a row for each item and a column for each community.
        ignore: Columns of a wide table that are not communities.
        interval: The level of `ideology_low` and `ideology_high`.
        bootstrap: Refits for correspondence analysis's intervals; 0 for none.
        robustness: Refits for each share of dropped subreddits; 0 for none.
        report: Whether `output` gets `report.html`.
        seed: The random seed.
    """
    settings = Settings(
        method, axis, dimensions, transform, 0, min_subreddits, min_videos, interval, bootstrap, robustness, seed
    )
    _check(settings)
    if output is not None:
        output = Path(output).expanduser()
        check_output_folder(output, marker=MARKER)
        for table in ("videos.parquet", "subreddits.parquet"):
            check_not_input(output / table, links, seeds)
    layout = Layout(
        item, community, weight, _codes(yes), _codes(no), wide, [ignore] if isinstance(ignore, str) else ignore
    )
    saved = None
    if onto is None:
        is_reddit = not wide and (community or "subreddit").lower() == "subreddit"
        sides = read_seeds(seeds, community=community) if seeds is not None or is_reddit else {}
    else:
        if method != "ca":
            raise InputError("--onto projects by correspondence analysis. Leave out --method.")
        onto = Path(onto).expanduser()
        if output is not None and Path(output).resolve() == onto.resolve():
            raise InputError(f"Writing to {output} would replace the scale that is projected on. Name another folder.")
        saved, fitted = load_anchors(onto)
        settings = replace(fitted, min_subreddits=min_subreddits, min_videos=min_videos)
        min_score = fitted.min_score if min_score is None else min_score
        sides = read_seeds(saved.subreddits) | ({} if seeds is None else read_seeds(seeds, community=community))

    listed = list(sides) if sides and not all_communities else None
    posts, funnel = _read(links, layout, listed, bundled=seeds is None and onto is None)
    settings = replace(settings, min_score=float(posts.has_scores if min_score is None else min_score))
    if "yes" in posts.frame.columns:
        from ytlean.scaling.votes import doubled

        frame, settings = doubled(posts.frame, funnel), replace(settings, min_subreddits=1)
    else:
        frame = heavy_enough(posts.frame, settings.min_score, funnel)

    if saved:
        placement = _project(frame, sides, saved, settings, funnel)
    else:
        must_use_sides = seeds is not None and any(sides.values())
        placement, settings = _fit(frame, sides, settings, funnel, must_use_sides=must_use_sides)
    placement = replace(placement, subreddits=placement.subreddits.sort("ideology", "subreddit"))
    for caution in placement.cautions:
        warn(caution)
    page = scale_report(placement, settings, funnel.to_frame(), projected=saved is not None, are_videos=item is None)
    result = Scale(_with_texts(placement.videos, posts.frame), placement.subreddits, page)
    if output is not None:
        result.save(output, report=report)
    return result
