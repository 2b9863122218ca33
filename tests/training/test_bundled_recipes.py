import json

import numpy as np
import polars as pl
import pytest
import torch
from tiny_training import invented_videos, write_encoder
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel

import ytlean
from ytlean.core.output import write_table
from ytlean.models.encoder import EncoderMember
from ytlean.models.load import load_model
from ytlean.models.ngrams import NgramMember
from ytlean.models.words import Words
from ytlean.training import quantise, vocabulary
from ytlean.training.batches import pad
from ytlean.training.export import export_encoder
from ytlean.training.networks import MeanPooledEncoder
from ytlean.training.ngram_network import NgramNetwork
from ytlean.training.teachers import write_teacher_table
from ytlean.training.vocabulary import fit_tokenizer
from ytlean.training.weighting import channel_weights

TITLES = ["union climate wages today", "senate budget hearing live", "border taxes liberty news"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def videos():
    return invented_videos().with_columns(political=pl.col("label") != "Center")


@pytest.mark.parametrize("recipe", ["fast", "default", "teacher"])
def test_recipe_learns_all_three_heads(tmp_path, videos, encoder, recipe):
    options = {} if recipe == "fast" else {"encoder": encoder}
    folder = ytlean.train(videos, output=tmp_path / "mine", recipe=recipe, **options).folder
    scores = ytlean.score(TITLES, model=folder, all=True)
    assert scores["leaning"].to_list() == ["Left", "Center", "Right"]
    assert scores["status"].to_list() == ["ok", "not_political", "ok"]
    assert scores["ideology"].to_list() == pytest.approx([-1, 0, 1], abs=0.35)
    assert json.loads((folder / "model.json").read_text())["format"] == 2
    assert "Limits" in (folder / "README.md").read_text()


def test_a_student_learns_words_that_only_its_teacher_labelled(tmp_path, videos):
    teacher = ytlean.train(videos, output=tmp_path / "teacher", recipe="fast").folder
    pairs = [("union wages", "solidarity"), ("border taxes", "patriots")]
    unlabelled = pl.DataFrame({"title": [f"{known} {new} {n}" for known, new in pairs for n in range(100)]})
    data = pl.concat([videos, unlabelled], how="diagonal")
    student = ytlean.train(data, output=tmp_path / "student", recipe="fast", teacher=teacher).folder
    left, right = ytlean.score(["solidarity", "patriots"], model=student, all=True)["ideology"]
    assert right - left > 0.3


def test_a_table_of_outputs_teaches_as_its_model_does(tmp_path, videos):
    teacher = ytlean.train(videos, output=tmp_path / "teacher", recipe="fast").folder
    model, table = load_model(teacher), tmp_path / "outputs.parquet"
    shuffled = videos.select("title").reverse()
    write_teacher_table(table, shuffled["title"], model.mix(model.read(shuffled)).T, heads=model.heads, label="table")
    from_model, from_table = (
        ytlean.score(TITLES, model=ytlean.train(videos, output=tmp_path / "student", recipe="fast", teacher=own).folder)
        for own in (teacher, table)
    )
    assert from_model.equals(from_table)

    others = videos.with_columns(pl.col("title") + " again")
    with pytest.raises(ytlean.InputError, match="lacks 260 of the training titles"):
        ytlean.train(others, output=tmp_path / "student", recipe="fast", teacher=table)


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv"])
def test_any_other_file_is_refused_as_a_teacher(tmp_path, videos, name):
    write_table(videos, tmp_path / name)
    with pytest.raises(ytlean.InputError, match="neither a model's folder nor a table of its outputs"):
        ytlean.train(videos, output=tmp_path / "student", recipe="fast", teacher=tmp_path / name)


def test_a_teacher_of_other_classes_is_refused(tmp_path, videos):
    with pytest.raises(ytlean.InputError, match="other classes"):
        ytlean.train(videos, output=tmp_path / "student", recipe="fast", teacher="fast")


def test_quantised_network_stays_close_to_torch(tmp_path, encoder, videos, monkeypatch):
    monkeypatch.setattr(quantise, "MIN_WEIGHTS", 256)
    network = MeanPooledEncoder(str(encoder), 4, max_tokens=16).eval()
    export_encoder(network, tmp_path, quantise_on=videos["title"].head(200))
    assert b"MatMulIntegerToFloat" in (tmp_path / "network.onnx").read_bytes()
    titles = videos["title"].tail(100)
    expected = network(*pad(network.tokenise(titles))).detach().numpy().T
    assert np.abs(EncoderMember(tmp_path).outputs(titles, None) - expected).mean() < 0.05 * expected.std()


def test_a_large_channel_counts_no_more_than_the_cap():
    rows = pl.DataFrame({"channel_id": ["big"] * 8 + ["small", "small", None], "label": ["Left"] * 9 + [None, "Left"]})
    assert channel_weights(rows, cap=2).to_list() == [0.25] * 8 + [1, 0, 1]


def test_common_words_get_tokens_of_their_own(monkeypatch):
    pieces = ["[UNK]", "de", "##sant", "##is", "rare", "##ly", "wins"]
    tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "intermediate_size": 8}
    network = BertModel(BertConfig(vocab_size=len(pieces), **sizes))
    before = network.get_input_embeddings().weight.detach().clone()
    grown = fit_tokenizer(network, tokenizer, pl.DataFrame({"title": ["DeSantis wins!"] * 30 + ["rarely"]}), limit=9)
    after = network.get_input_embeddings().weight.detach()
    assert grown.encode("DESANTIS rarely wins").tokens == ["desantis", "rare", "##ly", "wins"]
    assert after[grown.token_to_id("desantis")].tolist() == pytest.approx(before[1:4].mean(0).tolist())
    assert after[: len(pieces)].equal(before)

    tokenizer.post_processor = processors.TemplateProcessing(single="$A [UNK]", special_tokens=[("[UNK]", 0)])
    monkeypatch.setattr(vocabulary, "TEXTS_TO_DROP_MARKERS", 5)
    few, many = (fit_tokenizer(network, tokenizer, pl.DataFrame({"title": ["wins"] * n}), limit=9) for n in (4, 5))
    assert (few.encode("wins").tokens, many.encode("wins").tokens) == (["wins", "[UNK]"], ["wins"])


def test_exported_hidden_layer_agrees_with_torch_and_ignores_other_rows(tmp_path, videos):
    torch.manual_seed(0)
    network = NgramNetwork(videos.select("title"), 4, hidden=True)
    network.table.data[1:].normal_()
    network.export(tmp_path)
    member, titles = NgramMember(tmp_path), videos["title"].head(150)
    together = member.outputs(titles, Words(titles))
    expected = network(*pad(network.tokenise(titles))).detach().numpy().T
    assert np.abs(together - expected).max() < 0.05 * expected.std()
    alone = [member.outputs(titles[row : row + 1], Words(titles[row : row + 1])) for row in range(150)]
    assert np.array_equal(np.hstack(alone), together)
