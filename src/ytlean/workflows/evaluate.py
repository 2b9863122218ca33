"""`ytlean evaluate`: test models against labelled videos."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from ytlean.analysis.evaluation import BASELINES, answerable, evaluate_predictions
from ytlean.core.atomic import check_not_input
from ytlean.core.errors import InputError
from ytlean.core.leanings import probability_column
from ytlean.core.progress import note, track, warn
from ytlean.models.calibration import class_sides
from ytlean.models.load import ModelSource, load_model
from ytlean.models.model import Model
from ytlean.models.seen import seen_channels
from ytlean.models.text import context_text
from ytlean.reports.evaluation import evaluation_report
from ytlean.reports.report import Report, check_report_path
from ytlean.sources.labelled import SPLITS, Tables, as_names, class_key, read_labelled
from ytlean.training.checks import check_class_count
from ytlean.training.splits import has_target

TARGETS = ("label", "ideology", "political")
MIN_ROWS = 2
_PROGRESS_ROWS = 2_048


def _load(sources: Sequence[ModelSource]) -> dict[str, Model]:
    """Name each model by its folder, or by the whole path where two folders share a name."""
    if not sources:
        raise InputError("Name at least one model to evaluate.")
    by_path = {os.fspath(source): source for source in sources}
    names = [Path(path).resolve().name for path in by_path]
    taken = [*names, *BASELINES]
    return {
        name if taken.count(name) == 1 else path: load_model(by_path[path])
        for name, path in zip(names, by_path, strict=True)
    }


def _chosen_rows(rows: pl.DataFrame, split: str | None) -> pl.DataFrame:
    parts = SPLITS.categories.to_list()
    if split not in (None, "all", *parts):
        raise InputError(f"--split must be {', '.join(parts)} or all, not {split!r}.")
    if "split" not in rows.columns and split in parts:
        raise InputError(f"The data has no split column, so --split {split} selects nothing. Leave it out.")
    if "split" in rows.columns and split != "all":
        everything, rows = rows.height, rows.filter(split=split or "test")
        if rows.is_empty():
            raise InputError(f"No row's split is {split or 'test'!r}. Choose another with --split, or --split all.")
        note(f"Using the {rows.height:,} of {everything:,} rows whose split is {split or 'test'!r}.")
    labelled = rows.filter(has_target(rows))
    if labelled.height < rows.height:
        note(f"Left out {rows.height - labelled.height:,} row(s) with no label.")
    if labelled.height < MIN_ROWS:
        raise InputError(f"Only {labelled.height} row(s) have a label. An evaluation needs at least {MIN_ROWS}.")
    return labelled


def _scores(model: Model, name: str, rows: pl.DataFrame, spellings: Mapping[str, str]) -> pl.DataFrame:
    """Score every row that has text, political or not, with the classes spelled as the answers spell them."""
    parts = []
    with track(f"Scoring with {name}", rows.height) as advance:
        for part in rows.iter_slices(_PROGRESS_ROWS):
            parts.append(model.score(part, fill_all=True))
            advance(part.height)
    renamed = {own: spellings.get(class_key(own), own) for own in model.heads.classes}
    scores = pl.concat(parts).with_columns(pl.col("leaning").replace(renamed))
    scores = scores.rename({probability_column(own): probability_column(new) for own, new in renamed.items()})
    if "label" in rows.columns and not rows["label"].is_in(list(renamed.values())).any():
        return scores.drop("leaning", *map(probability_column, renamed.values()))
    return scores


def _refuse_untestable(name: str, model: Model, rows: pl.DataFrame) -> None:
    known = set(map(class_key, model.heads.classes))
    labels = sorted(rows["label"].drop_nulls().unique()) if "label" in rows.columns else []
    gives_score = "score" in model.heads.spans or class_sides(model.heads) is not None
    if known & set(map(class_key, labels)) or ("ideology" in rows.columns and gives_score):
        return
    if labels and known:
        raise InputError(
            f"No label ({', '.join(labels[:8])}) is a class of {name} ({', '.join(model.heads.classes[:8])}). "
            "Name codes with --classes; for a scale, use --column ideology=NAME."
        )
    gives, role = ("classes", "label") if known else ("scores", "ideology")
    raise InputError(f"{name} gives {gives}, and the data has no {role} column. Name one with --column {role}=NAME.")


def predict_all(rows: pl.DataFrame, models: Mapping[str, Model]) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """Give the rows that every model can read, and each model's scores for them."""
    rows = rows.drop(name for name in TARGETS if name in rows.columns and rows[name].is_null().all())
    spellings = {class_key(own): own for model in reversed(list(models.values())) for own in model.heads.classes}
    if "label" in rows.columns:
        check_class_count(labels := rows["label"].drop_nulls().unique())
        rows = rows.with_columns(pl.col("label").replace({own: spellings.get(class_key(own), own) for own in labels}))
    scores = {name: _scores(model, name, rows, spellings) for name, model in models.items()}
    read = pl.DataFrame({name: own["status"] != "no_text" for name, own in scores.items()})
    kept = read.select(pl.all_horizontal(pl.all())).to_series()
    if not kept.any():
        raise InputError("No labelled row has text that the models read.")
    if not kept.all():
        note(f"Left out {(~kept).sum():,} row(s) with no text.")
    return rows.filter(kept), {name: answerable(rows, own.filter(kept)) for name, own in scores.items()}


def _cautions(name: str, model: Model, answers: pl.DataFrame, seen: pl.Series | None) -> list[str]:
    cautions = []
    if seen is not None and seen.any():
        channels = answers["channel_id"]
        cautions.append(
            f"{channels.filter(seen).n_unique():,} of the {channels.drop_nulls().n_unique():,} test channels "
            f"({seen.sum():,} rows) were in the training data of {name}. Its figures overstate its accuracy "
            "on new channels."
        )
    elif seen is None and "channel_id" in answers.columns:
        cautions.append(f"Whether the test channels were in the training data of {name} is unknown: it records none.")
    if missing := [field for field in model.fields if field not in answers.columns]:
        cautions.append(f"{name} also reads {', '.join(missing)}, which the data lacks.")
    present = [own.field for own in model.context if own.field in answers.columns]
    if context := [field for field in present if (context_text(answers[field]) != "").any()]:
        cautions.append(f"{name} read {', '.join(context)} too, so its figures are not those of titles alone.")
    if model.heads.classes and "label" in answers.columns:
        known = set(map(class_key, model.heads.classes))
        labels = sorted(answers["label"].drop_nulls().unique())
        if strange := [label for label in labels if class_key(label) not in known]:
            effect = "its classes are not tested" if strange == labels else "those rows count as errors"
            cautions.append(f"{name} has no class {', '.join(map(repr, strange[:8]))}, so {effect}.")
    return cautions


def evaluate(
    data: Tables,
    *,
    model: ModelSource | Sequence[ModelSource] = "default",
    split: str | None = None,
    classes: str | Sequence[str] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Report:
    """Test one or more models on labelled videos. The report's `table` has one row for each model and baseline.

    Args:
        data: A table or frame, or a list of them, with text and `label` (classes) or `ideology` (numbers).
        model: A bundled model's name or a model's folder, or a list to compare.
        split: Which rows of a `split` column to use: `test` (the default), `valid`, `train` or `all`.
        classes: Names for the label codes 0, 1, 2...
        seed: Decides the bootstrap's resamples.
        columns: The data's own names for roles, such as `{"label": "party"}`.
        output: A file for the report (.html), its numbers (.json) or its table.
    """
    check_report_path(output)
    check_not_input(output, data)
    if seed < 0:
        raise InputError(f"--seed must be at least 0, not {seed}.")
    models = _load([model] if isinstance(model, str | os.PathLike) else model)
    rows = read_labelled(
        data,
        required=[own.fields[0] for own in models.values()],
        optional=[*(field for own in models.values() for field in own.inputs), "published_at"],
        targets=TARGETS,
        columns=columns,
        classes=as_names(classes, "--classes"),
    )
    rows = _chosen_rows(rows, split)
    for name, own in models.items():
        _refuse_untestable(name, own, rows.select(column.name for column in rows if column.is_not_null().any()))
    answers, predictions = predict_all(rows, models)

    channels = answers.get_column("channel_id", default=None)
    seen = {name: None if channels is None else seen_channels(own.folder, channels) for name, own in models.items()}
    cautions = [text for name, own in models.items() for text in _cautions(name, own, answers, seen[name])]
    if channels is None:
        cautions.insert(0, "The data names no channels, so whether a model was trained on them is unknown.")
    for caution in cautions:
        warn(caution)
    marked = {name: marks for name, marks in seen.items() if marks is not None}
    evaluation = evaluate_predictions(answers, predictions, seen=marked, seed=seed)
    familiar = {name: answers["channel_id"].filter(marks).n_unique() for name, marks in marked.items()}
    report = evaluation_report(evaluation, channels_in_training=familiar, cautions=cautions)
    if output:
        report.save(output)
    return report
