"""Outputs that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ytlean.core.errors import InputError


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    # A rename is atomic only within one file system, so the draft lies beside its target.
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".ytlean-", dir=target.parent)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    with scratch as folder:
        yield Path(folder)


def _on_disk(source: object) -> Path | None:
    if not isinstance(source, str | os.PathLike) or source == "":
        return None
    try:
        return Path(source).expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError):  # A title or a handle is no path.
        return None


def check_not_input(output: str | os.PathLike[str] | None, *inputs: object) -> None:
    """Refuse an output that would replace an input, or a file in an input folder.

    Each of `inputs` is a source or a list of them.
    """
    if output is None or not (target := Path(output).expanduser()).is_file():
        return
    for given in inputs:
        paths = [_on_disk(source) for source in (given if isinstance(given, list | tuple) else [given])]
        if any(path and target.samefile(path) for path in paths):
            raise InputError(f"{output} is an input, and would be overwritten. Name another file to write.")
        # Among titles, "." is a title too.
        if all(paths) and any(folder in paths for folder in target.resolve().parents):
            raise InputError(
                f"{output} is in an input folder, so it may be read and then overwritten. "
                "Write outside that folder, or delete the file if it is an earlier output."
            )


def check_distinct(first: str | os.PathLike[str] | None, second: str | os.PathLike[str] | None) -> None:
    """Refuse two outputs that are one file, in any case of its letters, as on Windows and macOS."""
    if first and second and len({str(Path(path).expanduser().resolve()).casefold() for path in (first, second)}) == 1:
        raise InputError(f"{second} is named for two outputs, and one would replace the other. Give each its own name.")


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path, which replaces `path` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    with _scratch_beside(target) as scratch:
        draft = scratch / target.name
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_output_folder(path: str | os.PathLike[str], *, marker: str) -> None:
    """Refuse a target that holds something other than an earlier output, known by its `marker` file."""
    target = Path(path)
    if target.is_file():
        raise InputError(f"{path} is a file. Name a folder to write.")
    if target.is_dir() and not (target / marker).exists() and any(target.iterdir()):
        raise InputError(f"{path} already holds other files. Name a new or empty folder.")


@contextmanager
def atomic_folder(path: str | os.PathLike[str], *, marker: str) -> Iterator[Path]:
    """Yield a draft folder, whose files move into `path` only if the block succeeds.

    Files that the user added to an earlier output stay. The `marker` file moves last.
    """
    check_output_folder(path, marker=marker)
    target = Path(path).resolve()
    with _scratch_beside(target) as scratch:
        draft = scratch / target.name
        draft.mkdir()
        yield draft
        if not target.exists():
            draft.replace(target)
            return
        for file in sorted(draft.rglob("*"), key=lambda file: file.name == marker):
            if file.is_file():
                destination = target / file.relative_to(draft)
                destination.parent.mkdir(parents=True, exist_ok=True)
                file.replace(destination)
