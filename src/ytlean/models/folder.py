"""The model folder: `model.json`, one subfolder a member, and a card."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from ytlean.core.errors import ModelError
from ytlean.models.calibration import Calibration
from ytlean.models.heads import Heads

# Format 2 added `context` and the n-grams' hidden layer. A folder of format 1 reads as one that has neither.
FORMAT = 2
RECORD_FILE = "model.json"
CARD_FILE = "README.md"


@dataclass(frozen=True)
class MemberRecord:
    """One network: its subfolder, its share of each output, and each file's SHA-256."""

    kind: Literal["encoder", "ngrams"]
    folder: str
    shares: tuple[float, ...]
    files: dict[str, str]


@dataclass(frozen=True)
class ContextRecord:
    """A further field, read as if it were a title. Its outputs, less their usual values, add to the title's."""

    field: str
    shares: tuple[float, ...]
    usual: tuple[float, ...]


@dataclass(frozen=True)
class Record:
    """Everything in `model.json`. `training` holds the seed, split, data fingerprint, metrics and credits."""

    format: int
    name: str
    version: str
    recipe: str
    fields: tuple[str, ...]
    english_only: bool
    heads: Heads
    calibration: Calibration
    members: tuple[MemberRecord, ...]
    training: dict[str, Any] = field(default_factory=dict)
    context: tuple[ContextRecord, ...] = ()


@dataclass(frozen=True)
class _Format:
    format: int


def file_hash(path: Path) -> str:
    """Give a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def version_of(content: bytes) -> str:
    """Hash the parts of `model.json` that a score depends on, so that the version changes whenever a score could."""
    stored = json.loads(content)
    settings = [stored[key] for key in ("fields", "english_only", "heads", "calibration", "members")]
    settings += stored.get("context", [])
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


def write_record(record: Record, folder: Path) -> None:
    """Write `model.json`."""
    (folder / RECORD_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def _check_member(member: MemberRecord, folder: Path) -> None:
    for name, expected in member.files.items():
        path = folder / member.folder / name
        if not path.is_file():
            raise ModelError(f"The model in {folder} is incomplete: {path} is missing. Copy the whole folder again.")
        if file_hash(path) != expected:
            raise ModelError(f"The model in {folder} is damaged: {path} differs from when it was saved. Copy it again.")


def read_record(folder: Path) -> Record:
    """Read `model.json`, refusing a folder that is incomplete, damaged or too new."""
    path = folder / RECORD_FILE
    if not path.is_file():
        raise ModelError(f"{folder} is not a whole model folder: it has no {RECORD_FILE}.")
    content = path.read_bytes()
    try:
        number = msgspec.json.decode(content, type=_Format).format
        if number > FORMAT:
            raise ModelError(
                f"The model in {folder} has format {number}, newer than this ytlean's {FORMAT}. Upgrade ytlean."
            )
        record = msgspec.json.decode(content, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{path} is damaged: {error}.") from error
    if record.version != version_of(content):
        raise ModelError(f"{path} is damaged: its settings differ from when it was saved. Copy it again.")
    for member in record.members:
        _check_member(member, folder)
    return record
