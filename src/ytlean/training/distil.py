"""Distillation: larger models label every row, and the student learns from them and from the true labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ytlean.core.errors import InputError
from ytlean.models.heads import Heads, sigmoid, softmax
from ytlean.training.examples import Examples
from ytlean.training.teachers import Teacher, load_teacher

# Against 1 for a true label.
TEACHER_WEIGHTS = {"gate": 0.5, "score": 1.0, "classes": 1.0}
# The side of a title that has no politics matters little, but `--all` still asks for it.
APOLITICAL_SCORE_WEIGHT = 0.15


def load_teachers(names: Sequence[str], heads: Heads) -> list[Teacher]:
    """Load the teachers, refusing one that learnt other labels."""
    teachers = [load_teacher(name) for name in names]
    for name, teacher in zip(names, teachers, strict=True):
        if teacher.heads != heads:
            raise InputError(
                f"The teacher {name} has other classes, scale or gate than this data. Train it on this data."
            )
    return teachers


def with_teachers(examples: Examples, videos: pl.DataFrame, teachers: Sequence[Teacher], *, cache: Path) -> Examples:
    """Blend each row's own targets with the teachers' mean prediction."""
    if not teachers:
        return examples
    outputs = np.mean([teacher.outputs(videos, cache) for teacher in teachers], axis=0)
    targets, weights = examples.targets.copy(), examples.weights.copy()
    for index, (head, span) in enumerate(examples.heads.spans.items()):
        soft = (sigmoid if head == "gate" else softmax)(outputs[span]).T
        weight = np.full(len(examples), TEACHER_WEIGHTS[head], np.float32)
        if head == "score" and examples.heads.gate:
            weight *= np.maximum(sigmoid(outputs[0]), APOLITICAL_SCORE_WEIGHT)
        weights[:, index] += weight
        targets[:, span] += (weight / weights[:, index])[:, None] * (soft - targets[:, span])
    return Examples(examples.heads, examples.texts, targets, weights)
