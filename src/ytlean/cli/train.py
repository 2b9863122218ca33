"""`ytlean train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ytlean.cli.evaluate import Classes, LabelledData
from ytlean.cli.options import Columns, Seed, parse_columns
from ytlean.cli.render import show_table
from ytlean.core.progress import note


def train(
    data: LabelledData,
    output: Annotated[Path, Option("--output", "-o", help="The model folder to write.")],
    recipe: Annotated[str, Option(help="default, fast, teacher, lai, polytc, word2vec-cnn or glove-lstm.")] = "default",
    split: Annotated[str, Option(help="channel (hold out whole channels) or random (as the papers do).")] = "channel",
    fields: Annotated[
        str | None, Option(help="Text to read, with commas: title, channel_title, description, tags, transcript.")
    ] = None,
    context: Annotated[
        str | None, Option(help="Text that adjusts a score where a row has it: channel_title, description, tags.")
    ] = None,
    classes: Classes = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face encoder's name or folder.")] = None,
    layers: Annotated[int | None, Option(help="Keep this many of the encoder's layers.")] = None,
    vectors: Annotated[Path | None, Option(help="A word2vec or GloVe file.")] = None,
    embeddings: Annotated[str | None, Option(help="Word vectors: fine-tuned (the default), frozen or random.")] = None,
    width: Annotated[int | None, Option(help="The CNN's filters, or the LSTM's units.")] = None,
    teacher: Annotated[list[str] | None, Option(metavar="PATH", help="A model to learn from too. Repeatable.")] = None,
    epochs: Annotated[int | None, Option(help="The most passes over the data.")] = None,
    batch_size: Annotated[int | None, Option(help="Rows in each step.")] = None,
    learning_rate: Annotated[float | None, Option(help="The peak rate. For lai, it replaces the search.")] = None,
    max_tokens: Annotated[int | None, Option(help="Cut each text to this many tokens.")] = None,
    search_rows: Annotated[int | None, Option(help="Training rows for lai's search. Default: 10,000.")] = None,
    seed: Seed = 0,
    name: Annotated[str | None, Option(help="The model's name. Default: its folder's.")] = None,
    credits: Annotated[Path | None, Option(metavar="TEXT_FILE", help="Credits to quote in the model's card.")] = None,
    checkpoints: Annotated[Path | None, Option(metavar="DIR", help="Keep checkpoints in this folder.")] = None,
    split_output: Annotated[Path | None, Option(help="Save the rows used, with their split, for `evaluate`.")] = None,
    column: Columns = None,
) -> None:
    """Train a model on labelled videos, and print its measures on held-out ones.

    A run that is killed resumes when you give the same command again.

    \b
    Examples:
      ytlean train labelled.csv -o my-model --recipe fast
      ytlean train train.csv valid.csv test.csv -o polytc --recipe polytc
    """
    from ytlean.workflows.train import train as run_training

    trained = run_training(
        data,
        output=output,
        recipe=recipe,
        split=split,
        fields=fields,
        context=context,
        classes=classes,
        encoder=encoder,
        layers=layers,
        vectors=vectors,
        embeddings=embeddings,
        width=width,
        teacher=teacher or (),
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        max_tokens=max_tokens,
        search_rows=search_rows,
        seed=seed,
        name=name,
        credits=credits,
        checkpoints=checkpoints,
        split_output=split_output,
        columns=parse_columns(column),
    )
    if trained.metrics:
        note(f"Wrote {output}.")
        show_table(trained.table)
