"""What a student can learn from: a model folder, or a table of outputs that larger networks left behind."""

from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from ytlean.core.atomic import atomic_file
from ytlean.core.errors import InputError
from ytlean.core.progress import track
from ytlean.models.heads import Floats, Heads
from ytlean.models.load import load_model
from ytlean.training.examples import fingerprint

TABLE_FORMAT = 1
_METADATA_KEY = "ytlean"


class _About(msgspec.Struct):
    format: int
    label: str
    heads: Heads


class ModelTeacher:
    """A model that labels each row when asked."""

    def __init__(self, name: str) -> None:
        self.model = load_model(name)
        self.heads, self.label, self.folders = self.model.heads, self.model.label, [self.model.folder]

    def outputs(self, videos: pl.DataFrame, cache: Path) -> Floats:
        """Run a slice at a time, keeping each result, so that a restart or a second student need not."""
        model, parts = self.model, []
        with track(f"Labelling with {model.record.name}", videos.height) as advance:
            for part in model.slices(videos.select(name for name in model.fields if name in videos.columns)):
                path = cache / f"teacher-{model.record.version}-{fingerprint(part)[:20]}.npy"
                if not path.exists():
                    with atomic_file(path) as draft:
                        np.save(draft, model.mix(model.read(part)))
                parts.append(np.load(path))
                advance(part.height)
        return np.hstack(parts)


class TableTeacher:
    """A table that `write_teacher_table` wrote."""

    def __init__(self, path: str) -> None:
        try:
            about = msgspec.json.decode(pl.read_parquet_metadata(path)[_METADATA_KEY], type=_About)
        except (KeyError, msgspec.DecodeError, pl.exceptions.PolarsError) as error:
            raise InputError(f"The teacher {path} is neither a model's folder nor a table of its outputs.") from error
        if about.format > TABLE_FORMAT:
            raise InputError(f"The teacher {path} has format {about.format}, newer than this ytlean's. Upgrade ytlean.")
        self.path, self.heads, self.label = path, about.heads, about.label
        self.folders: list[Path] = []

    def outputs(self, videos: pl.DataFrame, cache: Path) -> Floats:
        """Look each row up by its title."""
        titles = videos.get_column("title", default=pl.repeat(None, videos.height, dtype=pl.String, eager=True))
        table = pl.read_parquet(self.path, glob=False).unique("title")
        outputs = titles.to_frame("title").join(table, on="title", how="left", maintain_order="left")["outputs"]
        if outputs.null_count():
            raise InputError(f"The teacher {self.path} lacks {outputs.null_count():,} of the training titles.")
        return outputs.to_numpy().T


Teacher = ModelTeacher | TableTeacher


def load_teacher(name: str) -> Teacher:
    """Open a bundled model, a model's folder or a table of outputs."""
    return TableTeacher(name) if Path(name).is_file() else ModelTeacher(name)


def write_teacher_table(path: Path, titles: pl.Series, outputs: Floats, *, heads: Heads, label: str) -> None:
    """Store raw outputs, one row a title, for `--teacher`."""
    about = msgspec.json.encode(_About(TABLE_FORMAT, label, heads)).decode()
    with atomic_file(path) as draft:
        pl.DataFrame({"title": titles, "outputs": outputs}).write_parquet(draft, metadata={_METADATA_KEY: about})
