"""From raw outputs to the published numbers. Arrays have one column a video."""

from dataclasses import dataclass

import numpy as np

from ytlean.core.leanings import SIDE
from ytlean.models.heads import Floats, Heads, sigmoid, softmax

COVERAGE = 0.8
_MARGIN = 1e-4


@dataclass(frozen=True)
class Estimates:
    """What a model says of each video; `None` where it has no such head."""

    political: Floats | None = None
    ideology: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    classes: Floats | None = None
    expected_error: Floats | None = None


def class_sides(heads: Heads) -> Floats | None:
    """Give each class's side, when the classes are PoLYTC's and both sides are among them."""
    sides = [SIDE.get(name) for name in heads.classes]
    return np.array(sides, np.float32) if None not in sides and {-1, 1} <= set(sides) else None


def scale_is_signed(heads: Heads) -> bool:
    """Say whether the score has a left and a right of zero."""
    return bool(heads.levels) and heads.levels[0] < 0 < heads.levels[-1]


def agree_with_sign(shares: Floats, ideology: Floats, sides: Floats) -> Floats:
    """Move as little probability as it takes for the likelier side and the likeliest class not to oppose the score."""
    sign = np.sign(ideology)
    direction = sides[:, None] * sign
    opposed = direction < 0
    rival = (shares * opposed).max(axis=0)
    wrong = np.flatnonzero((sign != 0) & (((direction * shares).sum(axis=0) <= 0) | (rival >= shares.max(axis=0))))
    part, against, along = shares[:, wrong], opposed[:, wrong], direction[:, wrong] > 0

    total_against, total_along = (part * against).sum(axis=0), (part * along).sum(axis=0)
    moved = np.maximum((total_against - total_along) / 2 + _MARGIN * total_against, 0)
    part *= 1 - against * (moved / total_against) + along * (moved / total_along)

    # Each opposed class that still leads is levelled with the best class that agrees, or with the centre.
    columns = np.arange(len(wrong))
    best = np.where(against, -1, part).argmax(axis=0)
    for index in range(len(sides)):
        excess = (part[index] - part[best, columns]) / 2 + _MARGIN * part[index]
        excess *= against[index] & (excess > 0)
        part[index] -= excess
        part[best, columns] += excess
    shares[:, wrong] = part
    return shares


@dataclass(frozen=True)
class Calibration:
    """Corrections fitted on validation data. The defaults change nothing."""

    gate_slope: float = 1.0
    gate_offset: float = 0.0
    class_slope: float = 1.0
    # Only folders of format 1 set these two.
    class_offsets: tuple[float, ...] = (0.0,)
    class_score_slopes: tuple[float, ...] = (0.0,)
    score_tilt: float = 0.0
    score_slope: float = 1.0
    score_offset: float = 0.0
    score_class_pull: float = 0.0
    interval_reach: float = 0.0

    def apply(self, outputs: Floats, heads: Heads) -> Estimates:
        """Calibrate each head, then make the score and the classes agree."""
        spans, sides = heads.spans, class_sides(heads)
        political = sigmoid(self.gate_slope * outputs[0] + self.gate_offset) if heads.gate else None
        mean, spread = heads.score_moments(outputs, tilt=self.score_tilt) if "score" in spans else (None, None)
        shares = self.class_shares(outputs[spans["classes"]], mean) if heads.classes else None
        balance = None if sides is None or shares is None else (sides[:, None] * shares).sum(axis=0)
        if mean is None or spread is None:
            return Estimates(political, ideology=balance, classes=shares)

        ideology = self.score_slope * mean + self.score_offset
        if balance is not None:
            ideology += self.score_class_pull * balance
        ends = (heads.levels[0], heads.levels[-1]) if heads.levels else (-np.inf, np.inf)
        ideology = ideology.clip(*ends)
        # The error that the model itself expects of the published score.
        error = np.sqrt(np.square(spread) + np.square(ideology - mean))
        low, high = ((ideology + side * self.interval_reach * error).clip(*ends) for side in (-1, 1))
        if shares is not None and sides is not None and scale_is_signed(heads):
            shares = agree_with_sign(shares, ideology, sides)
        return Estimates(political, ideology, low, high, shares, error)

    def class_shares(self, logits: Floats, mean_score: Floats | None) -> Floats:
        """Give the class probabilities, informed by the score head where there is one."""
        logits = self.class_slope * logits + np.array(self.class_offsets, np.float32)[:, None]
        if mean_score is not None:
            logits += np.array(self.class_score_slopes, np.float32)[:, None] * mean_score
        return np.maximum(softmax(logits), 1e-9)
