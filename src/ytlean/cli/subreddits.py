"""`ytlean subreddits`."""

from pathlib import Path
from typing import Annotated

import typer

from ytlean.cli.link_options import Community, Item, Links, MinSubreddits, MinVideos, Seeds, Weight
from ytlean.cli.options import FigureFormat, Figures, ReportOutput, Seed
from ytlean.cli.report_output import check_outputs, deliver
from ytlean.core.atomic import check_distinct, check_not_input
from ytlean.core.progress import note


def subreddits(
    links: Links,
    seeds: Seeds = None,
    output: ReportOutput = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write the report here.")] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="NAMES", help="List these anyway. Repeatable.")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="NAMES", help="Leave these out. Repeatable.")] = None,
    min_score: Annotated[float | None, typer.Option(help="The network's least post score. Default: 2.")] = None,
    min_comments: Annotated[int, typer.Option(help="The network's least number of comments on a post.")] = 2,
    max_size: Annotated[int, typer.Option(help="The most members of a community.")] = 10,
    resolution: Annotated[float, typer.Option(help="Leiden's resolution (constant Potts model).")] = 0.2,
    distance: Annotated[float, typer.Option(help="How far from the seeds an outlier is, at least.")] = 1.0,
    min_subreddits: MinSubreddits = 3,
    min_videos: MinVideos = 5,
    item: Item = None,
    community: Community = None,
    weight: Weight = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
    seed: Seed = 0,
) -> None:
    """Grow a list of political subreddits from seeds, by the videos that they share.

    The list is a seeds file for `ytlean scale`.

    \b
    Example:
      ytlean subreddits links.parquet -o political.csv --report political.html
    """
    from ytlean.workflows.subreddits import subreddits as run

    check_outputs(output, figure_format)
    check_not_input(output, links, seeds)
    check_outputs(report)
    check_not_input(report, links, seeds)
    check_distinct(output, report)
    result = run(
        links, seeds=seeds, keep=keep or (), drop=drop or (), min_score=min_score, min_comments=min_comments,
        max_size=max_size, resolution=resolution, distance=distance, min_subreddits=min_subreddits,
        min_videos=min_videos, item=item, community=community, weight=weight, seed=seed,
    )  # fmt: skip
    deliver(result, output, figures, figure_format)
    if report:
        result.save(report)
        note(f"Wrote {report}.")
