"""The folder in which a run of `links` keeps each finished piece, so that it can be resumed."""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from ytlean.core.atomic import atomic_file, check_output_folder
from ytlean.core.errors import InputError
from ytlean.sources.reddit_dumps import Piece, read_piece
from ytlean.sources.reddit_lines import Tally

FORMAT = 1
MARKER = "ytlean-links.json"
# The release in which the rows read from a dump last changed. Parts from before it are read again.
_READER_VERSION = "0.1.0"
_REPORT_SECONDS = 1
_SMALL_BYTES = 2**24


class Receipt(msgspec.Struct):
    """Written last, as the proof that a piece was read to its end."""

    posts: int
    bad_lines: int
    parts: int


def prepare_folder(folder: Path) -> None:
    """Create the folder, or check that an existing one is ours and not from a newer version."""
    check_output_folder(folder, marker=MARKER)
    marker = folder / MARKER
    with suppress(FileNotFoundError, msgspec.DecodeError):
        found = msgspec.json.decode(marker.read_bytes(), type=dict[str, int]).get("format", FORMAT)
        if found > FORMAT:
            raise InputError(f"{folder} has format {found}, from a newer ytlean. Upgrade, or delete it to start again.")
    folder.mkdir(parents=True, exist_ok=True)
    marker.write_bytes(msgspec.json.encode({"format": FORMAT}))


@dataclass(frozen=True)
class Job:
    """One piece, and the files that its links go to. Running it twice, even at once, writes the same files."""

    piece: Piece
    columns: Mapping[str, str]
    stem: Path

    @classmethod
    def for_piece(cls, piece: Piece, columns: Mapping[str, str], folder: Path) -> "Job":
        """Name the files after all that their contents depend on, so that a changed dump is read again."""
        status = piece.path.stat()
        identity = (_READER_VERSION, piece, status.st_size, status.st_mtime_ns, sorted(columns.items()))
        return cls(piece, columns, folder / hashlib.sha256(repr(identity).encode()).hexdigest()[:20])

    def part_paths(self, count: int) -> list[Path]:
        """Name the first `count` files of links."""
        return [self.stem.with_suffix(f".{number}.parquet") for number in range(count)]

    def receipt(self) -> Receipt | None:
        """Return the receipt, if the job is finished and its files are all there."""
        try:
            receipt = msgspec.json.decode(self.stem.with_suffix(".json").read_bytes(), type=Receipt)
            for part in self.part_paths(receipt.parts):
                pl.read_parquet_metadata(part)
        except (OSError, msgspec.DecodeError, pl.exceptions.PolarsError):
            return None
        return receipt

    def position(self) -> int:
        """Return how many bytes the worker, which may be on another machine, last said it had read."""
        if self.piece.size < _SMALL_BYTES:
            return 0  # Not worth a look, when there may be 40,000 such files.
        try:
            return min(int(self.stem.with_suffix(".position").read_text()), self.piece.size)
        except (OSError, ValueError):
            return 0

    def run(self) -> Receipt:
        """Read the piece and save its links."""
        if not (self.piece.path.exists() and self.stem.parent.exists()):
            raise InputError(
                f"A worker cannot see {self.piece.path} or {self.stem.parent}. Keep both on a shared file system."
            )
        reported = time.monotonic()

        def report(position: int) -> None:
            nonlocal reported
            if time.monotonic() - reported > _REPORT_SECONDS:
                reported = time.monotonic()
                self.stem.with_suffix(".position").write_text(str(position))

        tally, parts = Tally(), 0
        for parts, links in enumerate(read_piece(self.piece, tally, columns=self.columns, on_position=report), 1):
            with atomic_file(self.part_paths(parts)[-1]) as draft:
                links.write_parquet(draft, compression="lz4", statistics=False)
        receipt = Receipt(tally.posts, tally.bad_lines, parts)
        with atomic_file(self.stem.with_suffix(".json")) as draft:
            draft.write_bytes(msgspec.json.encode(receipt))
        return receipt


def repeated_rows(parts: Sequence[pl.LazyFrame]) -> pl.Series:
    """Number the rows, counted through all parts, that are further copies of a post.

    The copy that stays has the most comments, since that one was collected last. Only hashes and repeats are held in
    memory. A post without an id is known by its time.
    """
    key = [
        pl.coalesce("post_id", pl.col("created_utc").cast(pl.String)).alias("post"),
        pl.col("video_id"),
        pl.col("subreddit").str.to_lowercase(),
    ]
    digest = pl.struct(key).hash()
    links = pl.concat(parts).with_row_index("row").filter(key[0].is_not_null())
    digests = links.select(digest).collect(engine="streaming").to_series().sort()
    suspects = digests.filter(digests == digests.shift()).unique()
    if suspects.is_empty():
        return pl.Series(dtype=pl.UInt32)
    copies = (
        links.filter(digest.is_in(suspects.implode()))
        .select(*key, "num_comments", "score", pl.col("title").is_not_null(), "row")
        .collect(engine="streaming")
        .sort("num_comments", "score", "title", "row", descending=[True, True, True, False], nulls_last=True)
    )
    return copies.filter(~pl.struct("post", "video_id", "subreddit").is_first_distinct())["row"].sort()


def distinct_links(parts: Sequence[pl.LazyFrame], repeats: pl.Series, *, only: str = "*") -> Iterator[pl.DataFrame]:
    """Yield the parts one by one without their repeated rows, and with `only` the columns that match."""
    offset = 0
    for part in parts:
        links = part.select(only).collect()
        first, last = repeats.search_sorted(pl.Series([offset, offset + links.height], dtype=repeats.dtype))
        yield links.filter(~pl.row_index().is_in((repeats[first:last] - offset).implode()))
        offset += links.height
