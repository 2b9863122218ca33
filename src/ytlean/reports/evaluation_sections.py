"""The tables and figures of the evaluation report."""

from functools import partial
from typing import Any

import polars as pl

from ytlean.analysis.evaluation import BASELINES, Evaluation
from ytlean.analysis.measures import MIN_CLUSTERS, REPLICATES
from ytlean.reports import evaluation_charts as charts
from ytlean.reports.interval_tables import PLAIN, interval_cell, interval_table
from ytlean.reports.report import Figure, Section, Table

MEASURE_NAMES = {
    "accuracy": "Accuracy",
    "weighted_precision": "Weighted precision",
    "weighted_recall": "Weighted recall",
    "weighted_f1": "Weighted F1",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_f1": "Macro F1",
    "side_accuracy": "Accuracy on the side",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
    "r": "r",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "bias": "Mean error",
    "coverage": "Coverage of the 80% interval",
    "width": "Width of the 80% interval",
    "gate_accuracy": "Accuracy on political or not",
}
_DRAWN_MEASURES = {"macro_f1": "higher", "r": "higher", "rmse": "lower"}
_BASELINE_NAMES = dict(zip(BASELINES, ("Constant guess", "Random guess"), strict=True))
_GROUPINGS = {
    "channels": ("New and familiar channels", "The figures on new channels are the ones to expect in use."),
    "side": ("By side", "By the side of the true answer. A fair model does about as well on the left as on the right."),
    "year": ("By year", "By year of upload. Rows with no date are left out."),
}
# The others mean little within a group that has one class, or one end of the scale.
_GROUP_MEASURES = ("accuracy", "side_accuracy", "mae", "bias", "coverage", "gate_accuracy")
_ERRORS = ("log_loss", "brier", "calibration_error", "rmse", "mae")


def _with_cells(measures: pl.DataFrame, style: str) -> pl.DataFrame:
    figures = measures["value", "low", "high"].iter_rows()
    cells = pl.Series([interval_cell(value, low, high, style) for value, low, high in figures], dtype=pl.String)
    in_order = pl.col("measure").cast(pl.Enum(list(MEASURE_NAMES)))
    rows = measures.with_columns(cell=cells).sort(in_order, maintain_order=True)
    return rows.with_columns(pl.col("measure").replace(MEASURE_NAMES))


def _side_by_side(name: str, caption: str, measures: pl.DataFrame, suffix: str = "") -> Table:
    """Set each model in a column. Columns are numbered, since a model can have any name."""
    models = {model: f"model_{index}" for index, model in enumerate(measures["model"].unique(maintain_order=True), 1)}
    cells = _with_cells(measures, "z.3f").with_columns(pl.col("model").replace(models))
    headings = {column: _BASELINE_NAMES.get(model, model) + suffix for model, column in models.items()}
    wide = cells.pivot("model", index="measure", values="cell")
    return Table(name, caption, measures, {"measure": "Measure"} | headings, rows=wide.height, display=wide)


def _model_heading(rows: pl.DataFrame) -> dict[str, str]:
    return {"model": "Model"} if rows["model"].n_unique() > 1 else {}


def _measure_sections(evaluation: Evaluation) -> list[Section]:
    measures, is_baseline = evaluation.measures, pl.col("model").is_in(BASELINES)
    unit = "channels" if evaluation.channels else "rows, since the data names no channels"
    method = f"In brackets, 95% intervals from {REPLICATES:,} resamples of {unit}."
    if not measures["low"].count():
        method = f"There are no intervals, since those need {MIN_CLUSTERS} or more {unit}."
    errors = [MEASURE_NAMES[name] for name in _ERRORS if name in measures["measure"]]
    shown = [name for name in _DRAWN_MEASURES if name in measures["measure"]][:2]

    def panels() -> list[Any]:
        named = measures.with_columns(pl.col("model").replace(_BASELINE_NAMES), is_baseline=is_baseline)
        return [
            charts.comparison(named.filter(measure=name), f"{MEASURE_NAMES[name]} ({_DRAWN_MEASURES[name]} is better)")
            for name in shown
        ]

    figure = Figure("comparison", "Each model beside the baselines, with 95% intervals.", panels)
    own = _side_by_side(
        "measures", f"{method} Lower is better for: {', '.join(errors)}.", measures.filter(~is_baseline)
    )
    sections = [Section("Measures", [figure, own])]
    if evaluation.differences.height:
        caption = "Both are measured on the same resamples. A difference is clear if its interval leaves out zero."
        table = _side_by_side("differences", caption, evaluation.differences, f" minus {measures['model'][0]}")
        sections.append(Section("Differences between models", [table]))
    caption = "The constant guess is the commonest class or the mean score. The random guess is another row’s answer."
    return [
        *sections,
        Section("What guessing achieves", [_side_by_side("baselines", caption, measures.filter(is_baseline))]),
    ]


def _classes(evaluation: Evaluation) -> Section:
    rows = evaluation.by_class.sort(pl.col("class").cast(pl.Enum(evaluation.classes)), maintain_order=True)
    columns = {"class": "Class", **_model_heading(rows), "rows": "Rows", "precision": "Precision", "recall": "Recall"}
    columns |= {"f1": "F1", "f1_interval": "95% interval"}
    caption = "Precision is how often a predicted class is correct, and recall how much of a true class is found."
    matrices = evaluation.confusion.partition_by("model")
    others = [
        name for name in evaluation.confusion["predicted"].unique(maintain_order=True) if name not in rows["class"]
    ]
    mismatch = f"The data has no {' or '.join(others[:8])}, so each such prediction counts as an error."
    if "side_accuracy" in evaluation.measures["measure"]:
        mismatch += " Accuracy on the side asks only for left, center or right."
    return Section(
        "By class",
        [
            mismatch if others else None,
            interval_table("by-class", caption, rows, columns, {}, shown=60),
            Figure(
                "confusion",
                "Rows of each true class by predicted class. Darker cells hold more of their row.",
                lambda: [charts.confusion(cells) for cells in matrices],
            ),
        ],
    )


def _calibration(evaluation: Evaluation) -> Section:
    panels = evaluation.calibration.partition_by("target")
    caption = "Predictions in ten bins, against what was observed. A calibrated model follows the dashed line."
    return Section("Calibration", [Figure("calibration", caption, lambda: list(map(charts.calibration, panels)))])


def _groups(rows: pl.DataFrame) -> Section:
    by = rows["by"][0]
    heading, caption = _GROUPINGS[by]
    chosen = rows.filter(pl.col("measure").is_in(_GROUP_MEASURES)).drop("by")
    wide = _with_cells(chosen, PLAIN).pivot("measure", index=["group", "model", "rows"], values="cell")
    wide = wide.sort(pl.col("group").cast(pl.Enum(rows["group"].unique(maintain_order=True))), maintain_order=True)
    columns = {"group": by.capitalize(), **_model_heading(rows), "rows": "Rows"}
    columns |= {name: name for name in wide.columns[3:]}
    table = Table(f"by-{by}", caption, chosen, columns, rows=wide.height, display=wide)
    lead = "accuracy" if "accuracy" in rows["measure"] else "mae"
    trend = rows.filter(measure=lead).drop_nulls("low")
    figure = Figure(
        "by-year",
        f"{MEASURE_NAMES[lead]} by year, with 95% intervals.",
        partial(charts.by_year, trend, MEASURE_NAMES[lead]),
    )
    drawn = by == "year" and trend["group"].n_unique() > 1
    return Section(heading, [figure if drawn else None, table])


def evaluation_sections(evaluation: Evaluation) -> list[Section]:
    """Set out the measures, the classes, calibration and the groups."""
    sections = _measure_sections(evaluation)
    if evaluation.by_class.height:
        sections.append(_classes(evaluation))
    sections.append(_calibration(evaluation))
    if evaluation.by_group.height:
        sections += [_groups(rows) for by in _GROUPINGS if (rows := evaluation.by_group.filter(by=by)).height]
    return sections
