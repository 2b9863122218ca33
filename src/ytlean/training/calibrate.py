"""Fit, on validation data, how members are mixed and how raw outputs become honest numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize

from ytlean.models.calibration import COVERAGE, Calibration, class_sides, scale_is_signed
from ytlean.models.heads import Floats, Heads, sigmoid
from ytlean.training.examples import Examples
from ytlean.training.loop import head_losses

# Pulls each correction towards none, which matters only when the validation set is small.
SHRINKAGE = 2.0
TILTS = [step / 50 for step in range(-50, 51)]
# How far the classes' balance of right over left may move the score, as a share of the scale's upper half.
# Channel labels know the side of titles that look neutral by themselves.
CLASS_PULL = 1 / 3
MIN_FITTED_ROWS = 100


def _minimise(loss: Callable[[NDArray[np.float64]], float], start: Sequence[float]) -> list[float]:
    origin = np.array(start, np.float64)
    fitted = minimize(lambda values: loss(values) + SHRINKAGE * np.square(values - origin).sum(), origin, method="BFGS")
    return [round(value, 4) for value in fitted.x.tolist()]


def _best_shares(base: Floats | float, parts: Sequence[Floats], valid: Examples, start: float) -> NDArray[np.float64]:
    """Give each part's share of each output: for each head, what added to `base` has the lowest validation loss."""
    shares = np.empty((len(parts), valid.heads.width))
    stacked, targets = np.stack(parts).astype(np.float64), torch.from_numpy(valid.targets).double()
    for index, span in enumerate(valid.heads.spans.values()):

        def loss(mix: NDArray[np.float64], index: int = index) -> float:
            losses = head_losses(torch.from_numpy((base + np.tensordot(mix, stacked, 1)).T), targets, valid.heads)
            return float(losses[:, index].numpy() @ valid.weights[:, index])

        shares[:, span] = np.array(_minimise(loss, [start] * len(parts)))[:, None]
    return shares


def member_shares(outputs: Sequence[Floats], valid: Examples) -> NDArray[np.float64]:
    """Give each member's share of each output."""
    return _best_shares(0.0, outputs, valid, 1 / len(outputs)) if len(outputs) > 1 else np.ones((1, valid.heads.width))


def context_shares(outputs: Floats, departures: Sequence[Floats], valid: Examples) -> NDArray[np.float64]:
    """Give each context field's share of each output. The gate gets none: a pundit's cooking video is not political."""
    shares = _best_shares(outputs, departures, valid, 0).clip(0)
    shares[:, : valid.heads.gate] = 0
    return shares


def _fit_gate(logits: Floats, valid: Examples) -> dict[str, float]:
    truth, weights = valid.targets[:, 0], valid.weights[:, 0]

    def loss(line: NDArray[np.float64]) -> float:
        chance = sigmoid(line[0] * logits + line[1]).clip(1e-9, 1 - 1e-9)
        return float(-weights @ (truth * np.log(chance) + (1 - truth) * np.log(1 - chance)))

    return dict(zip(("gate_slope", "gate_offset"), _minimise(loss, [1, 0]), strict=True))


def _fit_classes(outputs: Floats, valid: Examples) -> float:
    """Fit one slope. An offset for each class would learn the few channels that a rare class has in validation."""
    targets = torch.from_numpy(valid.targets).double()

    def loss(slope: NDArray[np.float64]) -> float:
        losses = head_losses(torch.from_numpy(slope * outputs.T), targets, valid.heads)
        return float(losses[:, -1].numpy() @ valid.weights[:, -1])

    return _minimise(loss, [1])[0]


def _scored(outputs: Floats, heads: Heads, calibration: Calibration) -> Floats:
    ideology = calibration.apply(outputs, heads).ideology
    assert ideology is not None
    return ideology


def _even_handed(outputs: Floats, truth: Floats, heads: Heads, calibration: Calibration) -> Calibration:
    """Tilt the odds between the sides until clearly left and clearly right titles get the right sign equally often.

    Shifting every score would do that too, but would push neutral titles to one side.
    """
    left, right = truth <= heads.levels[0] / 2, truth >= heads.levels[-1] / 2
    if min(left.sum(), right.sum()) < MIN_FITTED_ROWS:
        return calibration

    def gap(candidate: Calibration) -> float:
        ideology = _scored(outputs, heads, candidate)
        return abs((ideology[left] < 0).mean() - (ideology[right] > 0).mean())

    return min((replace(calibration, score_tilt=tilt) for tilt in sorted(TILTS, key=abs)), key=gap)


def _fit_score(outputs: Floats, truth: Floats, heads: Heads, calibration: Calibration) -> Calibration:
    """Rescale by least squares. On a signed scale zero means the centre, so it stays where it is."""
    signed = scale_is_signed(heads)
    if signed:
        pull = CLASS_PULL * heads.levels[-1] if class_sides(heads) is not None else 0.0
        calibration = _even_handed(outputs, truth, heads, replace(calibration, score_class_pull=pull))
    ideology = _scored(outputs, heads, calibration)
    if len(truth) < MIN_FITTED_ROWS or not ideology.std():
        return calibration
    slope, offset = (ideology @ truth / (ideology @ ideology), 0) if signed else np.polyfit(ideology, truth, 1)
    if slope <= 0:
        return calibration
    pull = float(slope) * calibration.score_class_pull
    return replace(calibration, score_slope=float(slope), score_offset=float(offset), score_class_pull=pull)


def _fit_interval(outputs: Floats, truth: Floats, heads: Heads, calibration: Calibration) -> Calibration:
    """Split conformal: the error, in units of the model's expected error, that 80% of validation rows stay within."""
    estimates = calibration.apply(outputs, heads)
    assert estimates.ideology is not None and estimates.expected_error is not None
    errors = np.sort(np.abs(truth - estimates.ideology) / np.maximum(estimates.expected_error, 1e-6))
    reach = float(errors[min(math.ceil((len(errors) + 1) * COVERAGE), len(errors)) - 1])
    return replace(calibration, interval_reach=reach)


def fit_calibration(outputs: Floats, valid: Examples, rows: pl.DataFrame) -> Calibration:
    """Fit each head's correction, and the interval. `outputs` has one column for each of `rows`."""
    heads, calibration = valid.heads, Calibration()
    if heads.gate:
        calibration = replace(calibration, **_fit_gate(outputs[0], valid))  # type: ignore[arg-type]
    if heads.classes:
        calibration = replace(calibration, class_slope=_fit_classes(outputs, valid))
    if "score" in heads.spans and rows["ideology"].count():
        placed, truth = outputs[:, rows["ideology"].is_not_null().to_numpy()], rows["ideology"].drop_nulls().to_numpy()
        calibration = _fit_score(placed, truth, heads, calibration)
        calibration = _fit_interval(placed, truth, heads, calibration)
    return calibration
