"""Options that `channels`, `diet` and `engagement` share."""

from pathlib import Path
from typing import Annotated

import typer

Rescore = Annotated[
    str | None,
    typer.Option("--model", help="A bundled model's name or a model folder. Default: the input's own scores, if any."),
]
Filter = Annotated[
    str,
    typer.Option("--filter", help="What is political: gate (the model decides), category (News & Politics) or none."),
]
Labels = Annotated[
    Path | None, typer.Option("--labels", help="Human placements of a random sample, to correct the estimates with.")
]
