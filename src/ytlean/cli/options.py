"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

TableOutput = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="File to write: .csv, .tsv, .parquet, .json, .jsonl, .xlsx or .dta."),
]
ReportOutput = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="File to write: .html (report), .json (its numbers) or a table format."),
]
Figures = Annotated[Path | None, typer.Option(help="Folder to save each figure in.")]
FigureFormat = Annotated[str, typer.Option(help="svg, pdf or png.")]
ModelName = Annotated[str, typer.Option("--model", help="default, fast, default-title, fast-title, or a model folder.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Seed = Annotated[int, typer.Option(help="Random seed.")]
Fetch = Annotated[bool, typer.Option("--fetch", help="Ask YouTube for the titles that the input lacks.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=NAME", help="Name a column, such as title=headline. Repeatable."),
]


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    """Turn `--column ROLE=NAME` options into a mapping."""
    for pair in pairs or []:
        if "=" not in pair:
            raise typer.BadParameter(f"write {pair!r} as ROLE=NAME, such as title={pair}", param_hint="--column")
    return dict(pair.split("=", 1) for pair in pairs or [])
