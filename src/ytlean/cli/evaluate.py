"""`ytlean evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ytlean.cli.options import Columns, FigureFormat, Figures, ReportOutput, Seed, parse_columns
from ytlean.cli.report_output import check_outputs, deliver
from ytlean.core.atomic import check_not_input

LabelledData = Annotated[
    list[Path], typer.Argument(metavar="DATA...", help="Tables of videos with a label or an ideology column.")
]
Classes = Annotated[str | None, typer.Option(help="Names for the label codes 0, 1, 2..., separated by commas.")]
BRIEF = ("model", "accuracy", "weighted_f1", "macro_f1", "r", "r2", "rmse", "mae", "coverage")


def evaluate(
    data: LabelledData,
    model: Annotated[
        list[str] | None, typer.Option(help="A bundled model's name or a model folder. Repeat it to compare models.")
    ] = None,
    output: ReportOutput = None,
    split: Annotated[
        str | None, typer.Option(help="Which rows of a split column to use: test (the default), valid, train or all.")
    ] = None,
    classes: Classes = None,
    seed: Seed = 0,
    column: Columns = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Test models against labelled videos, beside trivial baselines.

    \b
    Example:
      ytlean evaluate labelled.csv --model default --model my-model -o report.html
    """
    from ytlean.workflows.evaluate import evaluate as run_evaluation

    check_outputs(output, figure_format)
    check_not_input(output, data)
    report = run_evaluation(
        data, model=model or "default", split=split, classes=classes, seed=seed, columns=parse_columns(column)
    )
    deliver(report, output, figures, figure_format, brief=BRIEF)
