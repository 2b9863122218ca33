"""A study's folder: what each stage was given and what it wrote, so that finished stages are reused."""

import platform
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from ytlean import __version__
from ytlean.core.atomic import atomic_file, atomic_folder, check_output_folder
from ytlean.core.errors import InputError
from ytlean.core.progress import note, track, warn
from ytlean.models.folder import file_hash

FORMAT = 1
MARKER = "study.json"
_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("numpy", "scipy", "polars", "leidenalg", "torch", "transformers", "tokenizers", "onnxruntime")


@dataclass(frozen=True)
class Stage:
    """A finished stage. Files are named relative to the study, each with its SHA-256."""

    settings: dict[str, Any]
    inputs: dict[str, str]
    outputs: dict[str, str]
    versions: dict[str, str]
    results: dict[str, Any]


@dataclass
class _Record:
    format: int
    stages: dict[str, Stage] = field(default_factory=dict)
    # Each file's size, times and hash, since hashing terabytes of unchanged dumps again would take hours.
    files: dict[str, tuple[int, int, int, str]] = field(default_factory=dict)


def _versions() -> dict[str, str]:
    found = {"ytlean": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = version(library)
        except PackageNotFoundError:
            continue
    return found


def _files_in(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path]) if file.is_file()]


def _read_record(path: Path) -> _Record:
    if not path.exists():
        return _Record(FORMAT)
    try:
        content = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if isinstance(found := content.get("format"), int) and found > FORMAT:
            raise InputError(f"{path} has format {found}, and this ytlean reads up to {FORMAT}. Upgrade ytlean.")
        return msgspec.convert(content, _Record)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is damaged or not a study's record ({error}). Name another folder with -o."
        ) from error


class StudyFolder:
    """Runs stages in a folder. `base` is where the study's own file lies."""

    def __init__(self, path: Path, base: Path) -> None:
        self.path, self._base = path, base
        self._record = _read_record(path / MARKER)
        self.stages: dict[str, Stage] = {}
        self.reused: list[str] = []

    def _save(self) -> None:
        with atomic_file(self.path / MARKER) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(self._record)) + b"\n")

    def _name(self, file: Path) -> str:
        """Name a file so that the study can be moved, and so that its report shows no more of a path than it must."""
        for folder, prefix in ((self.path, ""), (_PACKAGE, "<ytlean>/"), (self._base, "./")):
            if file.is_relative_to(folder):
                return prefix + file.relative_to(folder).as_posix()
        return file.as_posix()

    def _hashes(self, paths: Iterable[Path]) -> dict[str, str]:
        files, hashes = _files_in(paths), {}
        with track("Checking files", sum(file.stat().st_size for file in files)) as advance:
            for file in files:
                name, status = self._name(file), file.stat()
                stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                if self._record.files.get(name, ())[:3] != stamp:
                    self._record.files[name] = (*stamp, file_hash(file))
                hashes[name] = self._record.files[name][3]
                advance(status.st_size)
        return hashes

    def _is_intact(self, stage: Stage) -> bool:
        """Check a stage's outputs, and move aside any that was edited, since it is about to be written again."""
        found = self._hashes(self.path / name for name in stage.outputs)
        for name in (name for name, value in found.items() if value != stage.outputs.get(name, value)):
            file = self.path / name
            kept = next(
                path for number in count(1) if not (path := file.with_stem(f"{file.stem}.edited-{number}")).exists()
            )
            file.rename(kept)
            warn(f"{file} was changed after the study wrote it, so it is made again. Your copy is now {kept.name}.")
        return found == stage.outputs

    def run(
        self,
        name: str,
        work: Callable[[], Mapping[str, Any]],
        *,
        settings: Mapping[str, Any],
        inputs: Iterable[Path],
        outputs: Iterable[Path],
    ) -> None:
        """Do `work`, which writes `outputs` and returns its figures, unless it was done on the same terms."""
        plain, given = msgspec.json.decode(msgspec.json.encode(settings)), self._hashes(inputs)
        stage = self._record.stages.get(name)
        if stage and self._is_intact(stage) and (stage.settings, stage.inputs) == (plain, given):
            note(f"Stage {name}: unchanged.")
            self.reused.append(name)
        else:
            note(f"Stage {name}.")
            # Forgotten first: a run killed after replacing one output must not leave the stage looking finished.
            self._record.stages.pop(name, None)
            self._save()
            results = msgspec.json.decode(msgspec.json.encode(work()))
            stage = self._record.stages[name] = Stage(plain, given, self._hashes(outputs), _versions(), results)
        self.stages[name] = stage
        self._save()


@contextmanager
def open_study_folder(path: Path, base: Path) -> Iterator[StudyFolder]:
    """Claim a new or earlier study folder, for this process alone."""
    from filelock import FileLock, Timeout

    check_output_folder(path, marker=MARKER)
    if not (path / MARKER).exists():
        # The folder appears with its record or not at all, so a killed run never leaves one that looks like another's.
        with atomic_folder(path, marker=MARKER) as draft:
            (draft / MARKER).write_bytes(msgspec.json.encode(_Record(FORMAT)))
    try:
        lock = FileLock(path / ".lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another run is using {path}. Wait for it to end, or name another folder with -o.") from None
    with lock:
        for abandoned_draft in path.glob(".ytlean-*"):
            shutil.rmtree(abandoned_draft, ignore_errors=True)
        yield StudyFolder(path, base)
