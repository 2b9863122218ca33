import csv
import io
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ytlean.core import output
from ytlean.core.errors import InputError
from ytlean.core.output import TABLE_SUFFIXES, write_csv, write_table
from ytlean.sources.tables import read_table
from ytlean.sources.values import standardise

TABLE = pl.DataFrame(
    {
        "video_id": ["-Zp3Hq6Tn0E", "007", "x"],
        "title": ["=1+1", '\'@already, "quoted"\nand é', "long " * 600 + "end"],
        "views": [3_100_456_789, None, 0],
        "ideology": [-1.5, None, 0.25],
        "tags": [["a", "b, c"], None, ["-d"]],
    }
).with_columns(published_at=pl.datetime(2024, 1, 15, 17, 0, 6, time_zone="UTC"))


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_outputs_read_back_to_the_same_values(tmp_path, suffix):
    write_table(TABLE.iter_slices(2), tmp_path / f"t{suffix}")
    assert standardise(read_table(tmp_path / f"t{suffix}"), required=TABLE.columns).equals(TABLE)
    assert [path.name for path in tmp_path.iterdir()] == [f"t{suffix}"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx", ".dta"])
def test_a_table_with_no_rows_keeps_its_columns(tmp_path, suffix):
    write_table(TABLE.clear(), tmp_path / f"t{suffix}")
    assert read_table(tmp_path / f"t{suffix}").columns == TABLE.columns


def test_formulas_are_guarded_but_numbers_and_ids_are_not():
    formulas, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"], ["-1.5", "+3", "-1e-5", "-Zp3Hq6Tn0E", "a=b"]
    stream = io.BytesIO()
    write_csv(pl.DataFrame({"=name": formulas + harmless}, schema={"=name": pl.Categorical}), stream)
    cells = [row[0] for row in csv.reader(io.StringIO(stream.getvalue().decode()))]
    assert cells == ["'=name", *(f"'{cell}" for cell in formulas), *harmless]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.text("'=-+@1a\t,;\"\n", min_size=1, max_size=6), min_size=1), st.booleans())
def test_any_text_survives_csv(tmp_path_factory, titles, numbered):
    table = pl.DataFrame({"title": titles}, schema={"title": pl.String})
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    write_table(table.with_row_index() if numbered else table, path)
    assert read_table(path)["title"].to_list() == titles


def test_excel_cells_hold_no_formulas_or_links(tmp_path):
    write_table(pl.DataFrame({"title": ["=1+1", "{=A1}", "https://example.org"]}), tmp_path / "t.xlsx")
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "=1+1" in sheet
    assert "<f" not in sheet
    assert "hyperlink" not in sheet


def test_excel_limits_are_refused_and_the_old_file_survives(tmp_path, monkeypatch):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match=r"Row 2 of 'title'.*32,767"):
        write_table(pl.DataFrame({"title": ["a", "a" * 40_000]}), path)
    monkeypatch.setattr(output, "EXCEL_ROWS", 2)
    with pytest.raises(InputError, match="rows"):
        write_table(TABLE.iter_slices(1), path)
    assert path.read_text() == "old"


def test_stata_names_are_made_legal_and_distinct(tmp_path, caplog):
    names = ["my title", "my_title", "2020", "in", "x" * 40, "x" * 41]
    write_table(pl.DataFrame({name: [1] for name in names}), tmp_path / "t.dta")
    legal = ["my_title", "my_title_2", "_2020", "_in", "x" * 26, "x" * 26 + "_2"]
    assert read_table(tmp_path / "t.dta").columns == legal
    assert "'my title' is my_title" in caplog.text


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.parquet"):
        write_table(TABLE, tmp_path / "t.docx")


@pytest.mark.parametrize(
    ("command", "option"),
    [("topics", "--shares"), ("subreddits", "--report"), ("links", "--work-dir"), ("fetch", "--cache")],
)
def test_two_outputs_cannot_share_a_name(cli, tmp_path, command, option):
    (tmp_path / "in.csv").write_text("video_id\nQx7mK2pLw9A\n")
    outcome = cli(command, tmp_path / "in.csv", "-o", tmp_path / "out.csv", option, tmp_path / "x" / ".." / "out.csv")
    assert (outcome.code, "two outputs" in outcome.err) == (2, True)
    assert not (tmp_path / "out.csv").exists()
