"""Several models' predictions against known answers: overall, by class, by group, and beside trivial baselines."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ytlean.analysis.measures import Bootstrap, confidence_bin, number_clusters
from ytlean.core.leanings import SIDE, class_order, probability_column

SIDE_NAMES = {-1: "left", 0: "center", 1: "right"}
BASELINES = ("baseline: commonest", "baseline: random")
_ANSWERED_BY = {"label": ("leaning", "^p_.*$"), "ideology": ("^ideology.*$",), "political": ("political",)}


@dataclass(frozen=True)
class Evaluation:
    """Long tables, each with a `model` column. `low` and `high` are the ends of 95% intervals.

    Attributes:
        rows: How many rows were tested.
        channels: How many channels they come from, or 0 if that is unknown.
        classes: The classes among the answers, in order.
        measures: `measure`, `value`, `low`, `high`, for the models and the baselines.
        differences: The same, for each later model minus the first.
        by_class: `class`, `rows`, and `precision`, `recall` and `f1` with their intervals.
        confusion: `true`, `predicted`, `rows`.
        calibration: For each `target` in bins, the mean `predicted` and `observed` values.
        by_group: `by` (year, side or channels), `group`, `rows`, and the columns of `measures`.
    """

    rows: int
    channels: int
    classes: tuple[str, ...]
    measures: pl.DataFrame
    differences: pl.DataFrame
    by_class: pl.DataFrame
    confusion: pl.DataFrame
    calibration: pl.DataFrame
    by_group: pl.DataFrame


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Put PoLYTC's classes first, so that one stray label does not shuffle them."""
    found = set(names)
    return (*class_order(found & set(SIDE)), *class_order(found - set(SIDE)))


def answerable(answers: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Keep the score columns that are filled and that the answers can test."""
    wanted = [column for target, columns in _ANSWERED_BY.items() if target in answers.columns for column in columns]
    own = scores.select(column for column in wanted if column.startswith("^") or column in scores.columns)
    return own.select(column.name for column in own if column.is_not_null().any())


def _baselines(answers: pl.DataFrame, seed: int) -> dict[str, pl.DataFrame]:
    """Guess the commonest answer or the mean; and guess another row's answer, drawn at random."""
    generator = np.random.default_rng(seed)
    commonest, random = {}, {}
    for target, column in (("label", "leaning"), ("ideology", "ideology"), ("political", "political")):
        if target in answers.columns:
            known = answers[target].drop_nulls()
            known = known if target == "label" else known.cast(pl.Float64)
            commonest[column] = pl.lit(known.mode().min() if target == "label" else known.mean())
            random[column] = pl.lit(known.gather(generator.integers(len(known), size=answers.height)))
    counts = answers["label"].drop_nulls().value_counts(normalize=True).rows() if "label" in answers.columns else []
    shares = {probability_column(name): pl.lit(share) for name, share in sorted(counts)}
    frames = (pl.DataFrame(height=answers.height).with_columns(**guess, **shares) for guess in (commonest, random))
    return dict(zip(BASELINES, frames, strict=True))


def _groupings(answers: pl.DataFrame) -> pl.DataFrame:
    """Give each row's year and side, where the answers show them. A score has sides only if it spans zero."""
    groups, sides = {}, []
    if "published_at" in answers.columns:
        groups["year"] = pl.col("published_at").dt.year().cast(pl.String)
    if "label" in answers.columns:
        by_name = {name.lower(): side for name, side in SIDE.items()} | {"centre": 0}
        sides.append(pl.col("label").str.to_lowercase().replace_strict(by_name, default=None))
    if "ideology" in answers.columns and (answers["ideology"] < 0).any() and (answers["ideology"] > 0).any():
        sides.append(pl.col("ideology").sign().cast(pl.Int64))
    if sides:
        groups["side"] = pl.coalesce(sides).replace_strict(SIDE_NAMES, default=None, return_dtype=pl.String)
    return answers.select(**groups)


def _overall(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(~pl.col("measure").str.contains(" of "))


def _by_class(rows: pl.DataFrame, table: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    figures = {measure: others for measure, *others in table.iter_rows()}
    counts = dict(rows["true_label"].value_counts().iter_rows())
    return pl.DataFrame(
        {"class": name, "rows": counts[name]}
        | {
            measure + end: value
            for measure in ("precision", "recall", "f1")
            for end, value in zip(("", "_low", "_high"), figures[f"{measure} of {name}"], strict=True)
        }
        for name in classes
    )


def _confusion(rows: pl.DataFrame, classes: Sequence[str]) -> pl.DataFrame:
    pairs = rows.select(true="true_label", predicted="leaning").drop_nulls()
    predicted = _in_order([*classes, *pairs["predicted"].unique()])
    cells = pl.DataFrame({"true": classes}).join(
        pl.DataFrame({"predicted": predicted}), how="cross", maintain_order="left_right"
    )
    counts = pairs.group_by("true", "predicted").len("rows")
    return cells.join(counts, on=["true", "predicted"], how="left", maintain_order="left").fill_null(0)


def _calibration(rows: pl.DataFrame) -> pl.DataFrame:
    pairs = {
        "leaning": (pl.max_horizontal("^p_.*$"), pl.col("leaning") == pl.col("true_label")),
        "ideology": (pl.col("ideology"), pl.col("true_ideology")),
        "political": (pl.col("political"), pl.col("true_political")),
    }
    tables = []
    for target, (predicted, observed) in pairs.items():
        if target in rows.columns:
            known = rows.select(predicted=predicted, observed=observed.cast(pl.Float64)).drop_nulls()
            place = (pl.col("predicted").rank("min") - 1) / pl.len() if target == "ideology" else pl.col("predicted")
            bins = known.group_by(bin=confidence_bin(place)).agg(pl.col("predicted", "observed").mean(), rows=pl.len())
            tables.append(bins.sort("bin").select(pl.lit(target).alias("target"), pl.exclude("bin")))
    return pl.concat(tables)


def _by_group(rows: pl.DataFrame, groupings: pl.DataFrame, classes: Sequence[str], seed: int) -> list[pl.DataFrame]:
    tables = []
    for grouping in groupings:
        groups = sorted(grouping.drop_nulls().unique(), key=lambda group: (group != "left", group))
        for group in groups:
            own = rows.filter(grouping == group)
            table = _overall(Bootstrap.of(own, classes, seed=seed).table())
            place = {"by": grouping.name, "group": group, "rows": own.height}
            tables.append(table.select(*(pl.lit(value).alias(name) for name, value in place.items()), pl.all()))
    return tables


def _stacked(tables: Sequence[tuple[str, pl.DataFrame]]) -> pl.DataFrame:
    named = [table.select(pl.repeat(name, table.height).alias("model"), pl.all()) for name, table in tables]
    return pl.concat(named, how="vertical_relaxed") if named else pl.DataFrame()


def evaluate_predictions(
    answers: pl.DataFrame,
    predictions: Mapping[str, pl.DataFrame],
    *,
    seen: Mapping[str, pl.Series] | None = None,
    seed: int = 0,
) -> Evaluation:
    """Measure each model's score columns against `label`, `ideology` and `political`, row for row.

    `answers` may also have `channel_id` and `published_at`. `seen` marks the rows whose channel a model trained on.
    """
    channels = answers.get_column("channel_id", default=pl.repeat(None, answers.height, dtype=pl.String, eager=True))
    truth = answers.select(pl.col(name).alias(f"true_{name}") for name in _ANSWERED_BY if name in answers.columns)
    truth = truth.with_columns(number_clusters(channels, seed=seed))
    classes = _in_order(answers["label"].drop_nulls().unique()) if "label" in answers.columns else ()
    models = {name: truth.hstack(answerable(answers, scores)) for name, scores in predictions.items()}
    tested = {column for rows in models.values() for column in rows.columns}
    askable = answers.select(target for target, (column, *_) in _ANSWERED_BY.items() if column.strip("^.*$") in tested)
    baselines = {name: truth.hstack(scores) for name, scores in _baselines(askable, seed).items()}

    draws = {name: Bootstrap.of(rows, classes, seed=seed) for name, rows in (models | baselines).items()}
    tables = {name: bootstrap.table() for name, bootstrap in draws.items()}
    first, *others = models
    classifiers = {name: rows for name, rows in models.items() if "leaning" in rows.columns}
    by_group = []
    for name, rows in models.items():
        groupings = _groupings(answers)
        if seen and name in seen and seen[name].any():
            familiar = seen[name].replace_strict({True: "in training", False: "new"}, default=None).alias("channels")
            groupings = pl.DataFrame([*groupings, familiar])
        by_group += [(name, table) for table in _by_group(rows, groupings, classes, seed)]
    return Evaluation(
        rows=answers.height,
        channels=channels.drop_nulls().n_unique(),
        classes=classes,
        measures=_stacked([(name, _overall(table)) for name, table in tables.items()]),
        differences=_stacked([(name, _overall(draws[name].minus(draws[first]).table())) for name in others]),
        by_class=_stacked([(name, _by_class(rows, tables[name], classes)) for name, rows in classifiers.items()]),
        confusion=_stacked([(name, _confusion(rows, classes)) for name, rows in classifiers.items()]),
        calibration=_stacked([(name, _calibration(rows)) for name, rows in models.items()]),
        by_group=_stacked(by_group),
    )
