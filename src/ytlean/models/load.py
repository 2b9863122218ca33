"""Find a model by name or folder."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from ytlean.core.errors import ModelError
from ytlean.models.folder import read_record
from ytlean.models.model import Model

BUNDLED = Path(__file__).with_name("bundled")
_TITLE_ONLY = "-title"
BundledName = Literal["default", "fast", "default-title", "fast-title"]
BUNDLED_NAMES: tuple[str, ...] = get_args(BundledName)
ModelSource = str | os.PathLike[str]


@lru_cache(maxsize=4)
def _load(folder: Path, _file_stamps: tuple[tuple[int, int], ...]) -> Model:
    return Model(read_record(folder), folder)


def load_model(name_or_folder: ModelSource = "default") -> Model:
    """Load a bundled model or a folder. It is kept in memory until one of its files changes."""
    if name_or_folder in BUNDLED_NAMES:
        name = os.fspath(name_or_folder)
        model = _load(BUNDLED / name.removesuffix(_TITLE_ONLY), ())
        return model.without_context(name) if name.endswith(_TITLE_ONLY) else model
    folder = Path(name_or_folder)
    if not folder.is_dir():
        raise ModelError(f"No model {str(name_or_folder)!r}: give {', '.join(BUNDLED_NAMES)} or a model's folder.")
    files = sorted([*folder.glob("*.json"), *folder.glob("*/*.*")])
    return _load(folder.resolve(), tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files))
