"""`ytlean train`: from labelled videos to a model folder."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from ytlean.analysis.evaluation import evaluate_predictions
from ytlean.core.atomic import check_output_folder
from ytlean.core.errors import InputError
from ytlean.core.extras import require
from ytlean.core.output import check_table_path, write_table
from ytlean.core.progress import note
from ytlean.models.folder import RECORD_FILE
from ytlean.models.model import Model
from ytlean.models.seen import write_channels
from ytlean.sources.files import existing_path, reading
from ytlean.sources.labelled import Tables, as_names, read_labelled
from ytlean.training import checks
from ytlean.training.job import Fitted, Job, Settings
from ytlean.training.recipes import recipe_for
from ytlean.training.splits import PARTS, assign_splits, describe_split, has_target
from ytlean.training.teachers import load_teacher
from ytlean.workflows.evaluate import predict_all

PathLike = str | os.PathLike[str]

CHECKPOINTS_SUFFIX = ".ytlean-checkpoints"
# The card's figures gain nothing from more rows, which an exported BERT would take hours to read.
MEASURED_ROWS = 20_000
RECORDED = (
    "accuracy", "weighted_f1", "macro_f1", "side_accuracy", "calibration_error",
    "r", "r2", "rmse", "mae", "coverage", "width", "gate_accuracy",
)  # fmt: skip


@dataclass(frozen=True)
class Trained:
    """A finished model.

    Attributes:
        folder: Where it is; give this to `score` or `evaluate` as `model`.
        metrics: Its measures, under `test` or, if there were no test rows, `valid`.
        rows: The rows that were used, each with its `split`.
    """

    folder: Path
    metrics: dict[str, Any]
    rows: pl.DataFrame

    @property
    def table(self) -> pl.DataFrame:
        """The measures, one a row, beside the `split` and the number of `rows` that they come from."""
        return pl.DataFrame(
            {"split": part, "rows": measures["rows"], "measure": name, "value": value}
            for part, measures in self.metrics.items()
            for name, value in measures.items()
            if name != "rows"
        )


def prepare_rows(
    data: Tables,
    settings: Settings,
    *,
    split: str = "channel",
    classes: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    carry: Sequence[str] = (),
) -> tuple[pl.DataFrame, tuple[str, ...], str]:
    """Read, check and split the data. Give its rows, the text fields found, and the method of splitting.

    The roles in `carry` are kept too, where the data has them.
    """
    recipe = recipe_for(settings)
    wanted = settings.fields or recipe.fields
    rows = read_labelled(
        data,
        required=[*(settings.fields or wanted[:1]), *settings.context],
        optional=[*wanted, *carry],
        targets=recipe.targets,
        columns=columns,
        classes=classes,
    )
    fields = tuple(name for name in wanted if name in rows.columns)
    rows = checks.usable_rows(rows, recipe, fields, keep_unlabelled=recipe.joint)
    if "label" in rows.columns:
        checks.check_classes(rows["label"], classes)
    checks.check_variation(rows, "the rows")
    rows, method = assign_splits(rows, method=split, held_out=recipe.held_out, fields=fields, seed=settings.seed)
    checks.check_parts(rows)
    for field in settings.context:
        if not rows.filter(split="valid")[field].count():
            raise InputError(f"No validation row has a {field} to fit. Leave it out of --context.")
    return rows, fields, method


@contextmanager
def _checkpoint_folder(chosen: PathLike | None, output: Path, *, owner: bool) -> Iterator[Path]:
    """Yield the user's folder, which is kept, or one beside the output, which goes once it has nothing to resume."""
    folder = Path(chosen) if chosen else output.resolve().with_name(output.resolve().name + CHECKPOINTS_SUFFIX)
    if folder.resolve().is_relative_to(output.resolve()):
        raise InputError(f"--checkpoints {folder} lies within the model's folder. Name a folder outside it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}.") from error
    finished = False
    try:
        yield folder
        finished = True
    finally:
        if owner and not chosen and (finished or not any(folder.iterdir())):
            shutil.rmtree(folder, ignore_errors=True)


def _check_split_output(path: Path, data: Tables) -> None:
    check_table_path(path)
    sources = data if isinstance(data, list | tuple) else [data]
    if any(isinstance(source, str | os.PathLike) and Path(source).resolve() == path.resolve() for source in sources):
        raise InputError(f"{path} is one of the inputs. Name another file for --split-output.")


def _held_out_metrics(model: Model, rows: pl.DataFrame, seed: int) -> dict[str, Any]:
    """Measure the exported model on the test rows or, if the data marks none, on the validation rows."""
    labelled = rows.filter(has_target(rows))
    part = "test" if (labelled["split"] == "test").any() else "valid"
    held_out = labelled.filter(split=part)
    if held_out.height > MEASURED_ROWS:
        held_out = held_out.sample(MEASURED_ROWS, seed=seed)
    answers, predictions = predict_all(held_out, {model.record.name: model})
    measures = evaluate_predictions(answers, {"model": predictions[model.record.name]}).measures.filter(model="model")
    values = {name: round(value, 4) for name, value in measures["measure", "value"].rows() if name in RECORDED}
    return {part: {"rows": answers.height, **values}}


def _save(fitted: Fitted, job: Job, rows: pl.DataFrame, output: Path, record: dict[str, Any]) -> dict[str, Any]:
    from ytlean.training.publish import publish

    def finish(model: Model) -> dict[str, Any]:
        channels = job.train.get_column("channel_id", default=pl.Series()).drop_nulls().unique()
        teachers = [folder for name in job.settings.teachers for folder in load_teacher(name).folders]
        write_channels(model.folder, channels, teachers=teachers)
        return _held_out_metrics(model, rows, job.settings.seed)

    return publish(fitted, job, output, record=record, measure=finish).training["metrics"]


def train(
    data: Tables,
    *,
    output: PathLike,
    recipe: str = "default",
    split: str = "channel",
    fields: str | Sequence[str] | None = None,
    context: str | Sequence[str] | None = None,
    classes: str | Sequence[str] | None = None,
    encoder: PathLike | None = None,
    layers: int | None = None,
    vectors: PathLike | None = None,
    embeddings: str | None = None,
    width: int | None = None,
    teacher: PathLike | Sequence[PathLike] = (),
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    max_tokens: int | None = None,
    search_rows: int | None = None,
    seed: int = 0,
    name: str | None = None,
    credits: PathLike | None = None,
    checkpoints: PathLike | None = None,
    split_output: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
) -> Trained:
    """Train a model on labelled videos, and save it as a folder that `score` loads.

    Args:
        data: A table or frame, or a list of them, with text and `label` (classes) or `ideology` (numbers).
        output: The model's folder.
        recipe: `default`, `fast`, `teacher`, `lai`, `polytc`, `word2vec-cnn` or `glove-lstm`.
        split: `channel` holds out whole channels, or follows the data's `split` column; `random` is the papers' way.
        fields: The text to read, from title, channel_title, description, tags and transcript.
        context: Fields that adjust a score where a row has them, from channel_title, description and tags.
        classes: The classes' names, which also stand for the codes 0, 1, 2...
        encoder: A Hugging Face encoder's name or folder.
        layers: How many of the encoder's layers to keep.
        vectors: A word2vec or GloVe file.
        embeddings: Whether the word vectors are `random`, `frozen` or `fine-tuned`.
        width: The CNN's filters, or the LSTM's units in each direction.
        teacher: Models, or tables of their outputs, whose scores are learned too, on rows with and without labels.
        epochs: The most passes over the data.
        batch_size: Rows in each step, for each process.
        learning_rate: The peak rate. For `lai`, giving it skips the search.
        max_tokens: Where each text is cut.
        search_rows: The training rows that `lai`'s search uses.
        seed: Decides the split, the starting weights and the order of the rows.
        name: What `score` calls the model; by default its folder's name.
        credits: A text file to quote in the model's card.
        checkpoints: A folder in which to keep checkpoints; by default a temporary one beside `output`.
        split_output: A table in which to save the rows used, with their `split`, for `evaluate`.
        columns: The data's own names for roles, such as `{"label": "party"}`.
    """
    teachers = [teacher] if isinstance(teacher, str | os.PathLike) else teacher
    settings = Settings(
        recipe=recipe,
        encoder=os.fspath(encoder) if encoder else None,
        fields=as_names(fields, "--fields") or None,
        context=as_names(context, "--context"),
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        max_tokens=max_tokens,
        layers=layers,
        teachers=tuple(os.fspath(model) for model in teachers),
        vectors=os.fspath(vectors) if vectors else None,
        embeddings=embeddings,
        width=width,
        search_rows=search_rows,
        seed=seed,
    )
    folder = Path(output)
    require("train", "torch", "transformers", "accelerate", "onnx")
    check_output_folder(folder, marker=RECORD_FILE)
    if split_output:
        _check_split_output(Path(split_output), data)
    record: dict[str, Any] = {"name": name or folder.resolve().name}
    if credits:
        with reading(credits):
            record["credits"] = existing_path(credits).read_text(encoding="utf-8-sig").strip()
    for model in settings.teachers:
        load_teacher(model)
    rows, found, method = prepare_rows(
        data,
        settings,
        split=split,
        classes=as_names(classes, "--classes"),
        columns=columns,
        carry=("video_id", "published_at") if split_output else (),
    )
    record["split"] = describe_split(rows, method)
    note("Rows: " + ", ".join(f"{record['split'][part]['rows']:,} {part}" for part in PARTS) + f" ({method} split).")

    from ytlean.training.loop import make_accelerator

    accelerator = make_accelerator()
    record |= {
        "device": accelerator.device.type,
        "precision": accelerator.mixed_precision,
        "processes": accelerator.num_processes,
    }
    is_main = accelerator.is_main_process
    with _checkpoint_folder(checkpoints, folder, owner=is_main) as store:
        valid = rows.filter(has_target(rows), split="valid")
        job = Job(rows.filter(split="train"), valid, replace(settings, fields=found), store)
        fitted = recipe_for(settings).load()(job)
        metrics = _save(fitted, job, rows, folder, record) if is_main else {}
        if is_main and split_output:
            write_table(rows.with_columns(pl.col("split").cast(pl.String)), split_output)
    return Trained(folder, metrics, rows)
