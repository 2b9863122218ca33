"""Tables in: any format that researchers save, or a frame, as polars frames with their own column names."""

import json
import logging
import os
import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import polars as pl

from ytlean.core.columns import distinct_names, find_column
from ytlean.core.errors import InputError
from ytlean.core.progress import warn
from ytlean.sources.delimited import iter_delimited
from ytlean.sources.files import existing_path, format_suffix, open_bytes, parse_json, read_whole, reading
from ytlean.sources.headers import HEADER_WITHIN_ROWS, find_header, named_header, names_if_headerless
from ytlean.sources.values import SPREADSHEET_ERRORS, as_text, whole_characters

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pd.DataFrame"

CHUNK_ROWS = 100_000
_SMALL_JSON_BYTES = 1 << 20
_LOST_IDS = (
    "A spreadsheet takes an id that begins with '-' for a formula. A row's URL, if it has one, gives the id back."
)
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
PLAIN_SUFFIXES = (".txt", ".text", "")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *EXCEL_SUFFIXES, *JSON_LINES_SUFFIXES, *PARQUET_SUFFIXES, ".json", ".dta")


def _ids_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo what formats with one numeric type do to ids and counts."""
    ids = [name for name in frame.columns if re.search(r"(?i:(^|[\W_])id|caseid)$|[a-z]I[dD]$", name)]
    return frame.with_columns(as_text(frame[name]) for name in ids if frame[name].dtype.is_numeric())


def _whole_numbers_as_integers(frame: pl.DataFrame) -> pl.DataFrame:
    def is_whole(column: pl.Series) -> bool:
        return column.dtype.is_float() and ((column == column.round()) & (column.abs() < 2**53)).all()

    return frame.with_columns(column.cast(pl.Int64) for column in frame if is_whole(column))


def _read_excel(path: Path, chosen: Collection[str]) -> pl.DataFrame:
    import fastexcel

    logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)  # It remarks on every empty column.
    try:
        book = fastexcel.read_excel(path)
        tops = {
            sheet: book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=2 * HEADER_WITHIN_ROWS, dtypes="string")
            .to_polars()
            .rows()
            for sheet in book.sheet_names
        }
        filled = [sheet for sheet, rows in tops.items() if find_header(rows, chosen) is not None]
        if not filled:
            raise InputError(f"{path} is empty.")
        sheet = next((sheet for sheet in filled if named_header(tops[sheet], chosen)), filled[0])
        header = find_header(tops[sheet], chosen) or 0
        names = names_if_headerless(tops[sheet], header)
        first_row = header if names else header + 1
        load = partial(book.load_sheet, sheet, header_row=None, skip_rows=first_row, schema_sample_rows=None)
        try:
            frame = load().to_polars()
        except fastexcel.CalamineCellError:
            frame = load(dtypes="string").to_polars()
            warn(f"{path} has cells that show '#NAME?' or the like, which were read as empty. {_LOST_IDS}")
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is not a readable Excel file ({cause}). Save it again as .xlsx.") from error
    if len(filled) > 1:
        warn(f"{path} has {len(filled)} sheets with data. Only {sheet!r} was read.")
    frame.columns = distinct_names(names or tops[sheet][header])
    return _ids_as_text(_whole_numbers_as_integers(frame))


def _read_stata(path: Path, chosen: Mapping[str, str]) -> pl.DataFrame:
    import pyreadstat

    try:
        frame, meta = pyreadstat.read_dta(path, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"{path} is not a readable Stata file: {error}.") from error
    frame = _whole_numbers_as_integers(frame).with_columns(pl.col(pl.String).replace("", None))
    # A party or a class is its label, not its code. Other labelled numbers, such as scales, stay numbers.
    for role in ("party", "label", "side"):
        name = chosen.get(role) or find_column(frame.columns, role)
        if name and (labels := meta.variable_value_labels.get(name)):
            frame = frame.with_columns(as_text(frame[name]).replace({f"{code}": text for code, text in labels.items()}))
    return _ids_as_text(frame)


def records_frame(document: Any, name: object) -> pl.DataFrame:  # noqa: ANN401
    """Make a table of parsed JSON: a list of objects or titles, one such list under a key, or an object of columns."""
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        tables = [rows for rows in lists if rows and isinstance(rows[0], dict)]
        if len(tables) == 1 and find_column(document, "title") is None:
            document = tables[0]
        elif document and all(isinstance(column, list | dict) for column in document.values()):
            columns = [list(cells.values()) if isinstance(cells, dict) else cells for cells in document.values()]
            if len(set(map(len, columns))) > 1:
                raise InputError(f"{name} is JSON, but not a table. Give a list of objects, one for each row.")
            document = [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
        else:
            document = [document]
    if not isinstance(document, list) or not any(document):
        raise InputError(f"{name} holds no rows.")
    if not all(isinstance(row, dict | str | None) for row in document):
        raise InputError(f"{name} is JSON, but not a table. Give a list of objects, one for each row.")
    rows = [row if isinstance(row, dict) else {"title": row} for row in document]
    return pl.read_json(json.dumps(rows).encode(), infer_schema_length=None)


def _from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """Convert column by column, since polars' own conversion needs pyarrow and columns of one type."""

    def convert(name: str, column: "pd.Series") -> pl.Series:
        if getattr(column.dtype, "tz", None):
            return pl.Series(name, column.dt.tz_convert(None).to_numpy("datetime64[us]")).dt.replace_time_zone("UTC")
        if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind != "O":
            array = column.to_numpy({"M": "datetime64[us]", "m": "timedelta64[us]"}.get(column.dtype.kind))
            return pl.Series(name, array, nan_to_null=True)
        cells = column.astype(object).where(column.notna(), None).tolist()
        try:
            converted = pl.Series(name, cells)
        except (TypeError, OverflowError, UnicodeEncodeError, pl.exceptions.PolarsError):
            converted = None
        if converted is None or converted.dtype == pl.Object:
            return pl.Series(
                name, [None if cell is None else whole_characters(cell) for cell in cells], dtype=pl.String
            )
        return converted

    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    names = distinct_names(map(str, frame.columns))
    return pl.DataFrame([convert(name, frame.iloc[:, position]) for position, name in enumerate(names)])


def _as_polars(source: object) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.collect() if isinstance(source, pl.LazyFrame) else source.clone()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _from_pandas(source)
    raise InputError(f"Expected a file name or a polars or pandas frame, not a {type(source).__name__}.")


def _tidied(chunks: Iterator[pl.DataFrame], name: object) -> Iterator[pl.DataFrame]:
    """Drop the blank rows of a sheet, and report ids that a spreadsheet destroyed."""
    rows, blank, damaged = 0, 0, []
    for chunk in chunks:
        # With one column, a blank row cannot be told from a missing value, so it stays.
        if chunk.width > 1 and (as_text(chunk.to_series()).str.strip_chars().fill_null("") == "").any():
            is_blank = pl.all_horizontal(pl.all().cast(pl.String).str.strip_chars().fill_null("") == "")
            kept = chunk.filter(~is_blank)
            blank, chunk = blank + chunk.height - kept.height, kept
        if (ids := find_column(chunk.columns, "video_id")) and chunk[ids].dtype == pl.String:
            damaged += (chunk[ids].is_in(SPREADSHEET_ERRORS).arg_true() + rows + 1).to_list()
        rows += chunk.height
        yield chunk
    if blank:
        warn(f"Skipped {blank:,} blank row(s) in {name}.")
    if damaged:
        warn(
            f"{len(damaged):,} video id(s) in {name} read '#NAME?' or the like (row {', '.join(map(str, damaged[:10]))}"
            f"{', ...' if len(damaged) > 10 else ''}). {_LOST_IDS}"
        )


def _batches(table: pl.LazyFrame, chunk_rows: int) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema=table.collect_schema())
    yield from table.collect_batches(chunk_size=chunk_rows)


def _iter_file(path: Path, chosen: Mapping[str, str], chunk_rows: int) -> Iterator[pl.DataFrame]:
    suffix = format_suffix(path.name)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one table in it.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    if suffix in PARQUET_SUFFIXES:
        yield from _batches(pl.scan_parquet(path, glob=False), chunk_rows)
    elif suffix in EXCEL_SUFFIXES:
        yield from _tidied(iter([_read_excel(path, chosen.values())]), path)
    elif suffix == ".dta":
        yield _read_stata(path, chosen)
    elif path.suffix.lower() in JSON_LINES_SUFFIXES and path.stat().st_size > _SMALL_JSON_BYTES:
        yield from _batches(pl.scan_ndjson(path, infer_schema_length=None), chunk_rows)
    elif suffix in (".json", *JSON_LINES_SUFFIXES):
        with open_bytes(path) as stream:
            yield records_frame(parse_json(read_whole(stream, path)), path)
    elif suffix in DELIMITED_SUFFIXES + PLAIN_SUFFIXES:
        with open_bytes(path) as stream:
            chunks = iter_delimited(stream, str(path), chosen=chosen.values(), maybe_plain=suffix in PLAIN_SUFFIXES)
            yield from _tidied(chunks, path)
    else:
        raise InputError(f"{path} is not a kind of table that ytlean reads: {', '.join(TABLE_SUFFIXES)} or .txt.")


def _sliced(chunks: Iterator[pl.DataFrame], name: object, chunk_rows: int) -> Iterator[pl.DataFrame]:
    """Yield no empty chunk, unless the table has no rows: then one, for its columns."""
    last, rows = pl.DataFrame(), 0
    with reading(name):
        for last in chunks:
            rows += last.height
            yield from last.iter_slices(chunk_rows)
    if not rows:
        yield last


def iter_table(
    source: Source, *, chunk_rows: int = CHUNK_ROWS, columns: Mapping[str, str] | None = None
) -> Iterator[pl.DataFrame]:
    """Stream a table in order, at most `chunk_rows` at a time. Names in `columns` help to find its header."""
    if not isinstance(source, str | os.PathLike):
        return _sliced(iter([_as_polars(source)]), "the frame", chunk_rows)
    return _sliced(_iter_file(existing_path(source), columns or {}, chunk_rows), source, chunk_rows)


def read_table(source: Source, *, columns: Mapping[str, str] | None = None) -> pl.DataFrame:
    """Read a whole table. Delimited and plain text give text columns; other formats keep their types."""
    if not isinstance(source, str | os.PathLike):
        return _as_polars(source)
    return pl.concat(iter_table(source, columns=columns))


def iter_lines(
    stream: IO[bytes], *, columns: Mapping[str, str] | None = None, name: str = "standard input"
) -> Iterator[pl.DataFrame]:
    """Stream piped text: a table if it has a header with a known name, otherwise one `title` a line."""
    chunks = iter_delimited(stream, name, chosen=(columns or {}).values(), maybe_plain=True)
    return _sliced(_tidied(chunks, name), name, CHUNK_ROWS)
