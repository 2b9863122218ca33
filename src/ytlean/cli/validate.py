"""`ytlean validate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ytlean.cli.judgement_options import Center
from ytlean.cli.options import Columns, FigureFormat, Figures, ModelName, ReportOutput, Seed, parse_columns
from ytlean.cli.render import show_table
from ytlean.cli.report_output import check_outputs, deliver
from ytlean.core.atomic import check_not_input
from ytlean.core.progress import note


def validate(
    scores: Annotated[
        list[Path],
        typer.Argument(metavar="SCORES...", help="Scored videos, or a folder from `scale`. Several are compared."),
    ],
    pairs: Annotated[
        list[Path] | None, typer.Option(help="Judgements of pairs: video_a, video_b, more_conservative. Repeatable.")
    ] = None,
    placements: Annotated[
        list[Path] | None, typer.Option(help="Seven-point judgements: video_id, coder, placement. Repeatable.")
    ] = None,
    ratings: Annotated[Path | None, typer.Option(help="Prior channel labels: channel_id, label.")] = None,
    compare: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Another column of scores in the first file. Repeatable.")
    ] = None,
    videos: Annotated[Path | None, typer.Option(help="Titles and channels, for scores that have only ids.")] = None,
    center: Center = None,
    min_coders: Annotated[int, typer.Option(min=1, help="Placements that a video needs to pass the filters.")] = 1,
    min_videos: Annotated[int, typer.Option(min=1, help="Scored videos that a rated channel needs.")] = 1,
    draw: Annotated[
        str | None, typer.Option(metavar="videos|pairs", help="Draw a blind sheet for coders, and check nothing.")
    ] = None,
    size: Annotated[int, typer.Option(help="Rows to draw.")] = 200,
    seed: Seed = 0,
    model: ModelName = "default",
    column: Columns = None,
    output: ReportOutput = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Check scores against people's judgements and channel ratings, or draw a sample for coders.

    \b
    Example:
      ytlean validate scores.csv --draw pairs -o pairs.csv
      ytlean validate scores.csv --pairs pairs.csv -o validation.html
    """
    columns = parse_columns(column)
    if draw:
        from ytlean.workflows.coding import draw_sheet

        if len(scores) > 1 or pairs or placements or ratings:
            raise typer.BadParameter("give it one file of scores and no judgements", param_hint="--draw")
        sheet = draw_sheet(
            scores[0], kind=draw, size=size, seed=seed, videos=videos, model=model, columns=columns, output=output
        )
        if output:
            note(f"Wrote {output}.")
        else:
            show_table(sheet, brief=("video_id", "title", "title_a", "title_b", "question"))
            if sys.stdout.isatty():
                note("To save the sheet for coders, add: -o sheet.csv")
        return

    from ytlean.workflows.validate import validate

    check_outputs(output, figure_format)
    check_not_input(output, scores, pairs, placements, ratings, videos)
    report = validate(
        scores,
        pairs=pairs or None,
        placements=placements or None,
        ratings=ratings,
        compare=compare or (),
        videos=videos,
        center=center,
        min_coders=min_coders,
        min_videos=min_videos,
        model=model,
        columns=columns,
    )
    deliver(report, output, figures, figure_format)
