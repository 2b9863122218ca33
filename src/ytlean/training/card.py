"""The card that a model folder describes itself with."""

from collections.abc import Iterator, Mapping
from typing import Any

from ytlean.models.calibration import COVERAGE, class_sides
from ytlean.models.folder import Record

_LABEL_KINDS = {"label": "a class", "ideology": "a score", "political": "a political flag"}


def _outputs(record: Record) -> Iterator[str]:
    heads = record.heads
    if heads.gate:
        yield "`political`: the probability that the video is about politics."
    if "score" in heads.spans:
        ends = f"from {heads.levels[0]:g} to {heads.levels[-1]:g}" if heads.levels else "on its training target's scale"
        yield f"`ideology`: a score {ends}, with an interval that held {COVERAGE:.0%} of the validation labels."
    elif class_sides(heads) is not None:
        yield "`ideology`: the probability of a right-wing class less that of a left-wing one, from -1 to 1."
    if heads.classes:
        yield f"`leaning`, with a probability for each class: {', '.join(heads.classes)}."


def _figures(metrics: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in metrics.items():
        if isinstance(value, Mapping):
            yield from _figures(value, f"{prefix}{name}: ")
        elif isinstance(value, int | float):
            yield f"| {prefix}{name} | {value:{'.3f' if isinstance(value, float) else ','}} |"


def _limits(record: Record) -> Iterator[str]:
    yield "A title is weak evidence about one video. Trust means over many videos, and read the interval."
    yield "Scores shrink toward the centre. `ytlean estimate` corrects statistics that are computed from them."
    yield "A score describes a video's likely audience, not whether the video is true or good."
    if record.english_only:
        yield "It reads English only."


def model_card(record: Record) -> str:
    """Write the card in Markdown."""
    training = record.training
    labelled = ", ".join(f"{count:,} with {_LABEL_KINDS[name]}" for name, count in training["labelled_rows"].items())
    context = ", ".join(own.field for own in record.context)
    lines = [
        f"# {record.name} {record.version}",
        "",
        f"Made by ytlean {training['ytlean']} with the recipe `{record.recipe}` and seed {training['seed']}, "
        f"from {training['training_rows']:,} rows ({labelled}). It reads: {', '.join(record.fields)}.",
        *([f"Where a row has them, it also reads: {context}."] if context else []),
        *([f"It starts from the encoder `{training['encoder']}`."] if "encoder" in training else []),
        "`model.json` has every setting and the data's fingerprint.",
        "\n## Outputs\n",
        *(f"- {line}" for line in _outputs(record)),
    ]
    if figures := list(_figures(training.get("metrics", {}))):
        lines += ["\n## Figures on held-out rows\n", "| Measure | Value |", "|---|---|", *figures]
    lines += ["\n## Limits\n", *(f"- {line}" for line in _limits(record))]
    if credits_text := training.get("credits"):
        lines += ["\n## Data and credits\n", credits_text.strip()]
    return "\n".join(lines) + "\n"
