"""`ytlean links`: from Reddit dumps to a table of the posts that link to YouTube videos."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import polars as pl

from ytlean.core.atomic import check_distinct, check_not_input
from ytlean.core.errors import InputError
from ytlean.core.executor import available_cores, available_memory, open_executor
from ytlean.core.output import check_table_path, write_table
from ytlean.core.progress import note, track, warn
from ytlean.scaling.score_quality import score_quality
from ytlean.sources.link_parts import Job, Receipt, distinct_links, prepare_folder, repeated_rows
from ytlean.sources.reddit_dumps import dump_files, pieces_of
from ytlean.sources.reddit_links import LINK_SCHEMA, POST_ROLES, table_links
from ytlean.sources.tables import Source, iter_table, read_table

Dumps: TypeAlias = "Source | Iterable[Source]"
Location = str | os.PathLike[str] | None

_EFFORT_WORTH_A_PROCESS = 2**29
_POLL_SECONDS = 0.5
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class LinkSummary:
    """What a run read and kept. `months` has each month's verdict on its scores."""

    posts: int
    links: int
    repeats: int
    bad_lines: dict[str, int]
    months: pl.DataFrame


@dataclass(frozen=True)
class FoundLinks:
    """A finished search, whose links wait on disk."""

    summary: LinkSummary
    _parts: Sequence[pl.LazyFrame]
    _repeats: pl.Series

    def chunks(self) -> Iterator[pl.DataFrame]:
        """Yield the links in order of file name and line."""
        return distinct_links(self._parts, self._repeats)


def _affordable_workers(jobs: Sequence[Job]) -> int:
    wanted = min(available_cores(), len(jobs))
    workers = max(min(wanted, available_memory() // max(job.piece.memory for job in jobs)), 1)
    if workers < wanted:
        note(f"Reading with {workers} of {wanted} cores, as many as the memory allows.")
    return workers


def _run_jobs(jobs: Sequence[Job], cluster: str | None, workers: int | None) -> dict[Path, Receipt]:
    """Run every job, even after one file proves bad, so that a second run has only that file left."""
    receipts, faults = {}, []
    shown = {job.stem: 0 for job in jobs}
    is_long = sum(job.piece.effort for job in jobs) > _EFFORT_WORTH_A_PROCESS
    if workers is None and not cluster:
        workers = _affordable_workers(jobs) if is_long else 1
    with (
        open_executor(cluster=cluster, workers=workers, isolated=is_long) as executor,
        track("Reading dumps", sum(job.piece.size for job in jobs)) as advance,
    ):
        # Largest first, so that no core is left with a long file at the end.
        pending = {executor.submit(job.run): job for job in sorted(jobs, key=lambda job: -job.piece.effort)}
        while pending:
            finished = wait(pending, timeout=_POLL_SECONDS).done
            for future, job in pending.items():
                position = max(job.piece.size if future in finished else job.position(), shown[job.stem])
                advance(position - shown[job.stem])
                shown[job.stem] = position
            for future, job in [(future, pending.pop(future)) for future in finished]:
                try:
                    receipts[job.stem] = future.result()
                except InputError as error:
                    faults.append(str(error))
                    if pending:
                        warn(f"{job.piece.path.name} cannot be read. Finishing the other files first.")
    if faults:
        raise InputError("\n".join(sorted(set(faults))))
    return receipts


def _finish_jobs(jobs: Sequence[Job], cluster: str | None, workers: int | None) -> list[Receipt]:
    receipts = {job.stem: receipt for job in jobs if (receipt := job.receipt())}
    if receipts:
        note(f"Resuming: {len(receipts):,} of {len(jobs):,} pieces were read by an earlier run.")
    if left := [job for job in jobs if job.stem not in receipts]:
        receipts |= _run_jobs(left, cluster, workers)
    return [receipts[job.stem] for job in jobs]


@contextmanager
def _parts_folder(named: Path | None, *, keep: bool, shared: bool) -> Iterator[Path]:
    if named is None:
        # A cluster's workers do not see this machine's temporary folder.
        with tempfile.TemporaryDirectory(prefix=".ytlean-", dir=Path.cwd() if shared else None) as folder:
            yield Path(folder)
        return
    prepare_folder(named)
    finished = False
    try:
        yield named.absolute()
        finished = True
    finally:
        if not keep and (finished or not any(named.glob("*.parquet"))):
            shutil.rmtree(named, ignore_errors=True)


def _report(summary: LinkSummary, parts: Sequence[pl.LazyFrame]) -> None:
    repeats = f" (not counting {summary.repeats:,} seen twice)" if summary.repeats else ""
    note(f"Posts read: {summary.posts:,}. Links to YouTube videos: {summary.links:,}{repeats}.")
    if bad := Counter(summary.bad_lines):
        names = ", ".join(f"{count:,} in {Path(name).name}" for name, count in bad.most_common(_NAMES_SHOWN))
        warn(
            f"Skipped {bad.total():,} bad line{'s' * (bad.total() > 1)}: {names}{', ...' * (len(bad) > _NAMES_SHOWN)}."
        )
    if not summary.links:
        warn("No post links to a YouTube video, so the table is empty.")
    elif not pl.concat(parts).select(pl.col("score").is_not_null().any()).collect(engine="streaming").item():
        warn("No link has a score, which `subreddits` and `scale` need. Name the column with --column score=NAME.")
    causes = {
        "unusable": "almost none is above 1, as when posts are collected before anyone votes",
        "poor": "they are far below the usual, as when some posts are collected before anyone votes",
    }
    for verdict, cause in causes.items():
        if months := summary.months.filter(scores=verdict)["month"].to_list():
            warn(f"Scores are {verdict} in {', '.join(months)}: {cause}. Their links are kept; consider dropping them.")


def _split_sources(dumps: Dumps) -> tuple[list[str | os.PathLike[str]], list[Source]]:
    is_single = isinstance(dumps, str | os.PathLike | pl.LazyFrame) or hasattr(dumps, "columns")
    sources = list(dumps) if isinstance(dumps, Iterable) and not is_single else [dumps]
    if not sources:
        raise InputError("Name at least one dump, such as RS_2020-06.zst.")
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    return paths, [source for source in sources if not isinstance(source, str | os.PathLike)]


def _is_table_of_links(path: Path) -> bool:
    try:
        return next(iter_table(path), pl.DataFrame()).columns == list(LINK_SCHEMA)
    except InputError:
        return False


def _check_output(output: Path, paths: list[str | os.PathLike[str]]) -> None:
    """In a folder of dumps, only an earlier table of links may be replaced."""
    check_table_path(output)
    if output.is_file() and _is_table_of_links(output):
        paths = [path for path in paths if not Path(path).expanduser().is_dir()]
    check_not_input(output, paths)


@contextmanager
def find_links(
    dumps: Dumps,
    *,
    output: Location = None,
    work_dir: Location = None,
    cluster: str | None = None,
    workers: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[FoundLinks]:
    """Do the work of `links`, and write `output` if it is named, without ever holding the whole table in memory."""
    columns = dict(columns or {})
    if unknown := [role for role in columns if role not in POST_ROLES]:
        raise InputError(f"{unknown[0]!r} is not a role of a post's column. The roles are: {', '.join(POST_ROLES)}.")
    paths, frames = _split_sources(dumps)
    check_distinct(output, work_dir)
    if output:
        output = Path(output).expanduser()
        _check_output(output, paths)
    named = Path(work_dir).expanduser() if work_dir else Path(f"{output}.parts") if output else None
    files = dump_files(paths, ignore=[Path(path) for path in (output, named) if path])
    pieces = [piece for file in files for piece in pieces_of(file, columns)]
    tables = [read_table(frame) for frame in frames]

    with _parts_folder(named, keep=bool(work_dir), shared=bool(cluster)) as folder:
        jobs = [Job.for_piece(piece, columns, folder) for piece in pieces]
        posts, bad_lines, parts = sum(map(len, tables)), Counter[str](), []
        for job, receipt in zip(jobs, _finish_jobs(jobs, cluster, workers), strict=True):
            posts += receipt.posts
            bad_lines[str(job.piece.path)] += receipt.bad_lines
            parts += [pl.scan_parquet(path, glob=False) for path in job.part_paths(receipt.parts)]
        parts += [table_links(table, columns).lazy() for table in tables]

        repeats = repeated_rows(parts)
        kept = pl.concat(parts).select(pl.len()).collect().item() - len(repeats)
        months = score_quality(distinct_links(parts, repeats, only="^(score|created_utc|retrieved_utc)$"))
        found = FoundLinks(LinkSummary(posts, kept, len(repeats), dict(+bad_lines), months), parts, repeats)
        if output:
            write_table(found.chunks(), output)
        _report(found.summary, parts)
        yield found


def links(
    dumps: Dumps,
    *,
    output: Location = None,
    work_dir: Location = None,
    cluster: str | None = None,
    workers: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """Find the posts that link to a YouTube video, each post once.

    Args:
        dumps: Files, folders or frames of Reddit submissions.
        output: A table to write. With it, a run that was killed resumes where it stopped.
        work_dir: A folder in which to keep each file's links, so that later runs read only new files.
        cluster: The address of a Dask scheduler to run on.
        workers: The number of local processes; by default as many as the cores and the memory allow.
        columns: A table's own names for roles, such as `{"url": "link"}`.
    """
    with find_links(
        dumps, output=output, work_dir=work_dir, cluster=cluster, workers=workers, columns=columns
    ) as found:
        return pl.concat(found.chunks())
