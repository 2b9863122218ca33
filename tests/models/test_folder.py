import json
import shutil
from pathlib import Path

import pytest

import ytlean
from ytlean.models.load import BUNDLED

TITLE = "Senate passes the budget"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "fast", tmp_path / "model")


def edit_record(folder, **changes):
    record = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(record | changes))


def test_a_copied_folder_scores_the_same(folder):
    assert ytlean.score(TITLE, model=folder).equals(ytlean.score(TITLE, model="fast"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: edit_record(folder, format=99, heads="changed"), "format 99, newer"),
        (lambda folder: edit_record(folder, members=[]), "damaged"),
        (lambda folder: edit_record(folder, heads={"gate": True}), "damaged"),
        (lambda folder: edit_record(folder, fields=["colour"]), "damaged"),
        (lambda folder: edit_record(folder, calibration={}), "damaged"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "model.json").unlink(), "no model.json"),
        (lambda folder: (folder / "ngrams" / "ngrams.safetensors").unlink(), "incomplete"),
        (lambda folder: (folder / "ngrams" / "ngrams.safetensors").write_bytes(b"cut"), "damaged"),
        (shutil.rmtree, "No model"),
    ],
)
def test_a_bad_folder_is_refused_with_the_cause(cli, folder, damage, cause):
    assert cli("score", TITLE, "--model", folder).code == 0
    damage(folder)
    outcome = cli("score", TITLE, "--model", folder)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err


def test_a_folder_of_format_1_scores_as_it_did():
    stored = Path(__file__).with_name("stored") / "format-1"
    scores = ytlean.score(["Cut taxes and secure the border", "Medicare for all"], model=stored)
    assert scores["ideology"].to_list() == pytest.approx([2.327114, -2.38564], abs=1e-5)
    assert scores["p_right"].to_list() == pytest.approx([0.953501, 0.021053], abs=1e-5)
    assert scores["model"][0] == "format-1 ea4067ec"
