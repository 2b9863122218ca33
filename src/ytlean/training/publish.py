"""From trained networks to a model folder."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from ytlean import __version__
from ytlean.core.atomic import atomic_folder
from ytlean.core.errors import ModelError
from ytlean.core.progress import track
from ytlean.models.calibration import Calibration
from ytlean.models.folder import (
    CARD_FILE,
    FORMAT,
    RECORD_FILE,
    ContextRecord,
    MemberRecord,
    Record,
    file_hash,
    version_of,
    write_record,
)
from ytlean.models.heads import Floats
from ytlean.models.language import is_foreign
from ytlean.models.model import Model
from ytlean.models.text import context_text, passages
from ytlean.models.words import Words
from ytlean.training.calibrate import context_shares, fit_calibration, member_shares
from ytlean.training.card import model_card
from ytlean.training.examples import Examples, fingerprint, make_examples
from ytlean.training.export import export_encoder
from ytlean.training.job import Fitted, Job
from ytlean.training.loop import predict
from ytlean.training.networks import Network, TokenNetwork
from ytlean.training.ngram_network import NgramNetwork
from ytlean.training.splits import has_target
from ytlean.training.weighting import weigh_labels

RANGE_SAMPLE_ROWS = 400
CHECKED_ROWS = 64
CALIBRATION_ROWS = 20_000
MAX_FOREIGN_SHARE = 0.1
# Of the outputs' own spread. Rounding to 8 bits stays far below it, and a broken export far above.
MAX_EXPORT_ERROR = 0.5


def _sample(rows: pl.DataFrame, size: int) -> pl.DataFrame:
    return rows.sample(size, seed=0) if rows.height > size else rows


def _export(network: Network, fitted: Fitted, texts: pl.Series, folder: Path) -> MemberRecord:
    folder.mkdir()
    if isinstance(network, NgramNetwork):
        network.export(folder)
    else:
        assert isinstance(network, TokenNetwork)
        export_encoder(network, folder, quantise_on=texts if fitted.quantise else None)
    files = {file.name: file_hash(file) for file in sorted(folder.iterdir())}
    shares = (1 / len(fitted.networks),) * fitted.heads.width
    return MemberRecord("ngrams" if isinstance(network, NgramNetwork) else "encoder", folder.name, shares, files)


def member_outputs(model: Model, videos: pl.DataFrame) -> list[Floats]:
    """Give each member's raw outputs, as scoring computes them."""
    readings = [model.read(part).outputs for part in model.slices(videos)]
    return [np.hstack(parts) for parts in zip(*readings, strict=True)]


def _check_export(fitted: Fitted, rows: pl.DataFrame, outputs: list[Floats]) -> None:
    examples = make_examples(rows.head(CHECKED_ROWS), fitted.heads, fitted.fields)
    for network, exported in zip(fitted.networks, outputs, strict=True):
        expected = predict(network, examples)
        error = np.abs(exported[:, :CHECKED_ROWS].T - expected).mean()
        if not error <= MAX_EXPORT_ERROR * max(expected.std(axis=0).mean(), 0.1):
            raise ModelError(f"The exported network is off by {error:.3f} on average. Try another --encoder.")


def _context(model: Model, outputs: Floats, rows: pl.DataFrame, examples: Examples) -> tuple[ContextRecord, ...]:
    """Find how much each of the rows' fields adds to `outputs`."""
    usual, departures = [], []
    for values in rows:
        own, readable = model.read_context(context_text(values))
        usual.append((own * readable).sum(axis=1) / max(readable.sum(), 1))
        departures.append((own - usual[-1][:, None]) * readable)
    shares = context_shares(outputs, departures, examples).tolist()
    return tuple(
        ContextRecord(field, tuple(share), tuple(centre.astype(float).round(4).tolist()))
        for field, share, centre in zip(rows.columns, shares, usual, strict=True)
    )


def _calibrated(record: Record, fitted: Fitted, job: Job, folder: Path) -> Record:
    rows = weigh_labels(_sample(job.valid.filter(has_target(job.valid)), CALIBRATION_ROWS))
    outputs = member_outputs(Model(record, folder), rows)
    _check_export(fitted, rows, outputs)
    examples = make_examples(rows, fitted.heads, fitted.fields)
    shares = member_shares(outputs, examples)
    mixed = np.einsum("mo,mon->on", shares, np.stack(outputs)).astype(np.float32)
    members = (replace(member, shares=tuple(own)) for member, own in zip(record.members, shares.tolist(), strict=True))
    calibration = fit_calibration(mixed, examples, rows)
    record = replace(record, members=tuple(members), calibration=calibration)
    if not job.settings.context:
        return record
    return replace(record, context=_context(Model(record, folder), mixed, rows.select(job.settings.context), examples))


def publish(
    fitted: Fitted,
    job: Job,
    folder: str | os.PathLike[str],
    *,
    record: dict[str, Any],
    measure: Callable[[Model], dict[str, Any]] | None = None,
) -> Record:
    """Export, check and calibrate the networks, and write the folder whole or not at all.

    `record` gives the model's `name` and whatever else `model.json` should say of its training.
    `measure` is called with the finished model, and its result is stored as `metrics`.
    """
    texts = _sample(passages(_sample(job.train, RANGE_SAMPLE_ROWS), fitted.fields), RANGE_SAMPLE_ROWS)["text"]
    with atomic_folder(folder, marker=RECORD_FILE) as draft, track("Exporting and calibrating"):
        members = tuple(
            _export(network, fitted, texts, draft / ("ngrams" if isinstance(network, NgramNetwork) else "encoder"))
            for network in fitted.networks
        )
        training = {
            "ytlean": __version__,
            "seed": job.settings.seed,
            "data_fingerprint": fingerprint(job.train),
            "labelled_rows": job.train.select(
                pl.selectors.by_name("label", "ideology", "political", require_all=False).count()
            ).row(0, named=True),
            "training_rows": job.train.height,
            **fitted.details,
            **{key: value for key, value in record.items() if key != "name"},
        }
        english = bool(is_foreign(Words(texts)).mean() <= MAX_FOREIGN_SHARE)
        name = record.get("name") or Path(folder).resolve().name
        saved = Record(
            FORMAT,
            name,
            "",
            job.settings.recipe,
            fitted.fields,
            english,
            fitted.heads,
            Calibration(),
            members,
            training,
        )
        saved = _calibrated(saved, fitted, job, draft)
        saved = replace(saved, version=version_of(msgspec.json.encode(saved)))
        if measure:
            saved = replace(saved, training=training | {"metrics": measure(Model(saved, draft))})
        write_record(saved, draft)
        (draft / CARD_FILE).write_text(model_card(saved), encoding="utf-8")
    return saved
