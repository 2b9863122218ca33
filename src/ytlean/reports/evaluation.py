"""The report of `ytlean evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from ytlean.analysis.evaluation import BASELINES, Evaluation
from ytlean.reports.evaluation_sections import MEASURE_NAMES, evaluation_sections
from ytlean.reports.interval_tables import PLAIN
from ytlean.reports.report import Caution, Headlines, Report, Section
from ytlean.reports.score_wording import counted, span, written

_MAIN_MEASURES = {"accuracy": "accuracy", "macro_f1": "macro F1", "r": "r", "rmse": "RMSE"}
# A correlation this far above R², once squared, suggests that the scores and the answers use different units.
_UNIT_GAP = 0.25


def _records(measures: pl.DataFrame) -> dict[str, dict[str, float | None]]:
    """Give each model's measures, each followed by its `_low` and `_high`."""
    records: dict[str, dict[str, float | None]] = {}
    for model, measure, value, low, high in measures.iter_rows():
        records.setdefault(model, {}).update({measure: value, f"{measure}_low": low, f"{measure}_high": high})
    return records


def _of_model(table: pl.DataFrame, model: str) -> pl.DataFrame:
    return table.filter(model=model).drop("model") if table.width else table


def _numbers(
    evaluation: Evaluation, channels_in_training: Mapping[str, int], cautions: Sequence[str]
) -> dict[str, Any]:
    records, differences = _records(evaluation.measures), _records(evaluation.differences)
    tables = {name: getattr(evaluation, name) for name in ("by_class", "confusion", "calibration", "by_group")}
    return {
        "rows": evaluation.rows,
        "channels": evaluation.channels,
        "models": {
            model: record
            | {"channels_in_training": channels_in_training.get(model), "difference_from_first": differences.get(model)}
            | {name: _of_model(table, model) for name, table in tables.items()}
            for model, record in records.items()
            if model not in BASELINES
        },
        "baselines": {name: records[name] for name in BASELINES},
        "cautions": cautions,
    }


def _headlines(records: Mapping[str, Mapping[str, Any]]) -> Headlines:
    """Give the first model's main figures, each beside what the better of the baselines achieves."""
    model, own = next(iter(records.items()))
    items = []
    for name in (name for name in _MAIN_MEASURES if name in own):
        label = f"{MEASURE_NAMES[name]} of “{model}”"
        if own[f"{name}_low"] is not None:
            label += f" (95% interval {span(own[f'{name}_low'], own[f'{name}_high'], PLAIN)})"
        if name != "r":
            best = (min if name == "rmse" else max)(records[baseline][name] for baseline in BASELINES)
            label += f". Guessing gives {written(best, PLAIN)}"
        items.append((written(own[name], PLAIN), label))
    return Headlines(items)


def _summary(evaluation: Evaluation, records: Mapping[str, Mapping[str, Any]]) -> str:
    def figures(record: Mapping[str, Any]) -> str:
        *first, last = (
            f"{word} {written(record[name], PLAIN)}" for name, word in _MAIN_MEASURES.items() if name in record
        )
        return f"{', '.join(first)} and {last}" if first else last

    channels = f" from {counted(evaluation.channels, 'channel')}" if evaluation.channels else ""
    results = "; ".join(f"“{model}” has {figures(own)}" for model, own in records.items() if model not in BASELINES)
    return f"On {counted(evaluation.rows, 'video')}{channels}, {results}."


def evaluation_report(
    evaluation: Evaluation, *, channels_in_training: Mapping[str, int], cautions: Sequence[str] = ()
) -> Report:
    """Report the main figures, what limits them, and every measure."""
    records: dict[str, dict[str, Any]] = _records(evaluation.measures)
    cautions = list(cautions) + [
        f"The scores of “{model}” seem to be on another scale than the data’s. If so, read r, not R², RMSE or MAE."
        for model, record in records.items()
        if model not in BASELINES and "r" in record and record["r"] ** 2 - record["r2"] > _UNIT_GAP
    ]
    sections = [Section("", [_headlines(records), *map(Caution, cautions)]), *evaluation_sections(evaluation)]
    table = pl.DataFrame(
        [
            {"model": model, "rows": evaluation.rows, "channels_in_training": channels_in_training.get(model)} | record
            for model, record in records.items()
        ],
        schema_overrides={"channels_in_training": pl.Int64},
    ).with_columns(pl.col(pl.Null).cast(pl.Float64))
    numbers = _numbers(evaluation, channels_in_training, cautions)
    return Report("Model evaluation", sections, numbers, table, _summary(evaluation, records))
