"""`ytlean engagement`."""

from typing import Annotated

import typer

from ytlean.cli.judgement_options import Center
from ytlean.cli.options import Columns, Fetch, FigureFormat, Figures, ReportOutput, parse_columns
from ytlean.cli.report_options import Filter, Labels, Rescore
from ytlean.cli.report_output import check_outputs, deliver
from ytlean.core.atomic import check_not_input


def engagement(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files of videos with their counts.")],
    output: ReportOutput = None,
    labels: Labels = None,
    center: Center = None,
    filter: Filter = "gate",
    model: Rescore = None,
    fetch: Fetch = False,
    column: Columns = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Show how likes, comments and views vary with ideology.

    \b
    Example:
      ytlean engagement videos.csv -o engagement.html
    """
    from ytlean.workflows.engagement import engagement

    check_outputs(output, figure_format)
    check_not_input(output, inputs, labels)
    report = engagement(
        inputs, labels=labels, center=center, filter=filter, model=model, fetch=fetch, columns=parse_columns(column)
    )
    deliver(report, output, figures, figure_format, glance="ends")
