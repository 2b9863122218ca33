"""`ytlean topics`."""

from pathlib import Path
from typing import Annotated

import typer

from ytlean.cli.options import Columns, FigureFormat, Figures, ModelName, ReportOutput, parse_columns
from ytlean.cli.report_output import check_outputs, deliver
from ytlean.core.atomic import check_distinct, check_not_input


def topics(
    data: Annotated[Path, typer.Argument(help="Videos with transcripts or titles, scored or to score.")],
    count: Annotated[int, typer.Option("--topics", "-k", help="The number of topics.")] = 10,
    text: Annotated[
        str | None, typer.Option(help="transcript, title or description. Default: the first that the data has.")
    ] = None,
    stop_word: Annotated[list[str] | None, typer.Option(help="A word to ignore. Repeatable.")] = None,
    max_words: Annotated[int, typer.Option(help="The size of the vocabulary.")] = 5_000,
    shares: Annotated[Path | None, typer.Option(help="File for each input row's topic shares.")] = None,
    model: ModelName = "default",
    column: Columns = None,
    output: ReportOutput = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Fit a structural topic model, and show how each topic varies with ideology.

    \b
    Example:
      ytlean topics videos.csv --topics 12 -o topics.html
    """
    from ytlean.workflows.topics import topics

    check_outputs(output, figure_format)
    check_not_input(output, data)
    check_distinct(output, shares)
    report = topics(
        data,
        topics=count,
        text=text,
        stop_words=stop_word or (),
        max_words=max_words,
        model=model,
        columns=parse_columns(column),
        shares=shares,
    )
    deliver(report, output, figures, figure_format, brief=("topic", "words", "share", "effect", "leans"))
