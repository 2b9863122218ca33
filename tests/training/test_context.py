import json
import shutil

import numpy as np
import polars as pl
import pytest
from tiny_training import invented_videos

import ytlean

VAGUE = "today live"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Half the titles say nothing, but every description tells the side."""
    videos = invented_videos(1200, 60).with_columns(political=pl.col("label") != "Center")
    vague = pl.Series(np.random.default_rng(0).random(videos.height) < 0.5)
    videos = videos.with_columns(title=pl.when(vague).then(pl.lit(VAGUE)).otherwise("title"))
    return ytlean.train(videos, output=tmp_path_factory.mktemp("context"), recipe="fast", context="description").folder


def scored(model, descriptions, title=VAGUE):
    return ytlean.score(pl.DataFrame({"title": title, "description": descriptions}), model=model, all=True)


def test_context_moves_the_score_and_class_but_not_the_gate(model):
    scores = scored(model, ["union climate wages", None, "border taxes liberty"])
    left, bare, right = scores["ideology"]
    assert left + 0.3 < bare < right - 0.3
    assert scores["leaning"].gather([0, 2]).to_list() == ["Left", "Right"]
    assert scores["political"].n_unique() == 1


@pytest.mark.parametrize(
    "text",
    [None, "", " ", "NA", "12345", "UC" + "a" * 22, "https://example.org/union", "Это описание на русском языке"],
)
def test_context_that_cannot_be_read_changes_nothing(model, text):
    alone = ytlean.score(VAGUE, model=model, all=True)
    assert scored(model, pl.Series([text], dtype=pl.String)).drop("description").equals(alone)


def test_a_score_does_not_depend_on_other_rows(model):
    descriptions = ["union wages", None, "border taxes", "union wages", "senate budget", "border taxes"]
    together = scored(model, descriptions)
    assert together.equals(pl.concat(scored(model, pl.Series([text], dtype=pl.String)) for text in descriptions))


def test_context_does_not_stand_in_for_a_title(model):
    assert scored(model, ["union climate wages"], title="")["status", "ideology"].row(0) == ("no_text", None)
    with pytest.raises(ytlean.InputError, match="No title column"):
        ytlean.score(pl.DataFrame({"description": ["union climate wages"]}), model=model)


def test_altered_context_is_refused(model, tmp_path):
    record = shutil.copytree(model, tmp_path / "copy") / "model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"context": []}))
    with pytest.raises(ytlean.ModelError, match="damaged"):
        ytlean.score(VAGUE, model=record.parent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": "title"}, "--context takes"),
        ({"context": "description", "fields": "title,description"}, "--context takes"),
        ({"context": "tags"}, "No tags column"),
        ({"context": "description", "recipe": "polytc"}, "takes no --context"),
    ],
)
def test_unusable_context_is_refused(tmp_path, options, message):
    with pytest.raises(ytlean.InputError, match=message):
        ytlean.train(invented_videos(), output=tmp_path / "model", **{"recipe": "fast"} | options)
