import json

import numpy as np
import polars as pl
import pytest

import ytlean
from ytlean import InputError
from ytlean.workflows.coding import ANSWERS, draw_sheet, read_pairs, read_placements, read_sheet, save_answer

generator = np.random.default_rng(0)
CHANNEL = np.repeat(np.arange(30), 10)
TRUTH = np.linspace(-2, 2, 30)[CHANNEL] + generator.normal(0, 0.6, 300)
SCORES = pl.DataFrame(
    {
        "video_id": [f"-video{number:05}" for number in range(300)],
        "title": [f"=Title {number} <b>" for number in range(300)],
        "channel_id": [f"c{number}" for number in CHANNEL],
        "ideology": (0.7 * TRUTH + generator.normal(0, 0.4, 300)).round(4),
        "noisy": (TRUTH + generator.normal(0, 2, 300)).round(4),
        "leaning": np.where(TRUTH < -0.7, "Left", np.where(TRUTH > 0.7, "Right", "Center")),
    }
)
A = generator.integers(300, size=400)
B = (A + generator.integers(1, 300, 400)) % 300
A_IS_RIGHT = TRUTH[A] - TRUTH[B] + generator.normal(0, 1, 400) > 0
PAIRS = pl.DataFrame(
    {
        "video_a": SCORES["video_id"][A],
        "video_b": SCORES["video_id"][B],
        "more_conservative": np.where(A_IS_RIGHT, "a", "b"),
    }
)
PLACEMENTS = pl.concat(
    SCORES.select("video_id", coder=pl.lit(coder), placement=(TRUTH + generator.normal(0, 1, 300)).round().clip(-3, 3))
    for coder in ("ann", "bo", "cy")
)
RATINGS = pl.DataFrame(
    {"channel_id": [f"c{n}" for n in range(30)], "label": np.repeat(["L", "center", "Lean Right"], 10)}
)


def numbers(scores=SCORES, **options):
    return ytlean.validate(scores, **options).numbers


def test_pairs_from_the_command_line(cli, tmp_path):
    SCORES.write_csv(tmp_path / "scores.csv")
    PAIRS.write_csv(tmp_path / "pairs.csv")
    outcome = cli("validate", tmp_path / "scores.csv", "--pairs", tmp_path / "pairs.csv", "-o", tmp_path / "out.json")
    found = json.loads((tmp_path / "out.json").read_text())["pairs"]
    gap = SCORES["ideology"].to_numpy()[A] - SCORES["ideology"].to_numpy()[B]
    assert outcome.code == 0
    assert found["agreement"] == pytest.approx(((gap > 0) == A_IS_RIGHT).mean())
    assert found["probit_slope_low"] > 0.3
    assert sum(row["judgements"] for row in found["bins"]) == 400
    assert found["bins"][0]["agreement"] < 0.7 < 0.9 < found["bins"][-1]["agreement"]


def test_every_way_to_ask_gives_one_result():
    opposite = pl.col("more_conservative").replace({"a": "B ", "b": "Video A"})
    even = pl.int_range(pl.len()) % 2 == 0
    forms = [
        PAIRS.select("video_a", "video_b", more_liberal=opposite),
        PAIRS.with_columns(
            more_liberal=pl.when(even).then(opposite), more_conservative=pl.when(~even).then("more_conservative")
        ),
        PAIRS.select(
            "video_b",
            video_a="https://youtu.be/" + pl.col("video_a"),
            question=pl.when(even).then(pl.lit("Which is more LIBERAL?")).otherwise(pl.lit("conservative")),
            answer=pl.when(even).then(opposite).otherwise("more_conservative"),
        ),
    ]
    slope = numbers(pairs=PAIRS)["pairs"]["probit_slope"]
    assert [numbers(pairs=form)["pairs"]["probit_slope"] for form in forms] == pytest.approx([slope] * 3)


def test_pairs_that_cannot_be_used_are_counted():
    first, second = SCORES["video_id"][:2]
    odd = [(first, second, "Not ideological"), (second, first, "a"), (first, "unknown", "a"), (first, first, "b")]
    found = numbers(pairs=pl.concat([PAIRS, pl.DataFrame(odd, PAIRS.columns, orient="row")]))["pairs"]
    assert found["left_out"] == {"not_ideological": 2, "unscored": 1, "same_video": 1}
    assert found["judgements"] == 400


def test_coders_of_one_pair_are_compared():
    dissent = PAIRS.with_columns(pl.col("more_conservative").replace({"a": "b", "b": "a"}))
    distinct = pl.Series(np.minimum(A, B) * 300 + np.maximum(A, B)).is_unique()
    alone, three = (
        numbers(pairs=[sheet.filter(distinct) for sheet in sheets])["pairs"]
        for sheets in ([PAIRS], [PAIRS, PAIRS, dissent])
    )
    assert three["coder_agreement"] == pytest.approx(1 / 3)
    assert three["majority"]["probit_slope"] == pytest.approx(alone["probit_slope"])


def test_perfect_agreement_has_no_slope_and_says_why():
    order = np.where(SCORES["ideology"].to_numpy()[A] > SCORES["ideology"].to_numpy()[B], "a", "b")
    report = ytlean.validate(SCORES, pairs=PAIRS.with_columns(more_conservative=order))
    assert (report.numbers["pairs"]["agreement"], report.numbers["pairs"]["probit_slope"]) == (1, None)
    assert "There is no probit fit, as every outcome is the same." in report.to_html()


def test_channels_can_be_the_pairs():
    pairs = pl.DataFrame(
        [(f"c{n}", f"c{n + 15}", "a") for n in range(15)], ["channel_a", "channel_b", "more_left"], orient="row"
    )
    assert numbers(pairs=pairs)["pairs"]["agreement"] == 1


def test_placements_with_and_without_the_filters():
    placed = PLACEMENTS["placement"].to_numpy().reshape(3, 300)
    kept, scores = ~((placed < 0).any(axis=0) & (placed > 0).any(axis=0)), SCORES["ideology"].to_numpy()
    report = ytlean.validate(SCORES, placements=PLACEMENTS)
    found = report.numbers["placements"]
    assert found["left_out"]["cross_aisle"] == (~kept).sum() > 0
    assert found["unfiltered"]["pearson_r"] == pytest.approx(np.corrcoef(scores, placed.mean(axis=0))[0, 1])
    assert found["filtered"]["pearson_r"] == pytest.approx(np.corrcoef(scores[kept], placed.mean(axis=0)[kept])[0, 1])
    assert report.tables["worst-disagreements"]["gap"].abs().is_sorted(descending=True)


def test_every_way_to_write_placements_gives_one_result():
    words = dict(zip(range(-3, 4), (word.title() for word in ANSWERS["placement"]), strict=False))
    forms = [
        PLACEMENTS.with_columns(pl.col("placement") + 4),
        PLACEMENTS.with_columns(pl.col("placement").cast(int).replace_strict(words)),
        PLACEMENTS.with_columns("coder_" + pl.col("coder"))
        .rename({"literal": "who"})
        .drop("coder")
        .pivot("who", index="video_id"),
        PLACEMENTS.join(SCORES, on="video_id").select("title", "coder", "placement").to_pandas(),
        [sheet.drop("coder") for sheet in PLACEMENTS.partition_by("coder")],
    ]
    expected = numbers(placements=PLACEMENTS)["placements"]
    for form in forms:
        found = numbers(placements=form)["placements"]
        assert found["filtered"] == pytest.approx(expected["filtered"])
        assert len(found["coders"]["each"]) == 3


@pytest.mark.parametrize("seed", range(6))
def test_numbers_survive_any_spelling(seed):
    chance = np.random.default_rng(seed)
    values = np.append(chance.integers(-12, 13, 30) / 4, -0.25)
    style, mark, minus = chance.choice(["g", "+.2f", ".4E"]), chance.choice([".", ","]), chance.choice(["-", "−"])
    cells = [f" {value:{style}} ".replace(".", mark).replace(" -", minus) for value in values]
    sheet = pl.DataFrame({"Video ID": "v", "coder_id": 1, "Label": [*cells, "NA", "Non-political."]})
    assert read_placements(sheet)["placement"].to_list() == [*values, None]


def test_ratings_are_ordered_by_meaning_and_matched_by_id_or_name():
    found = numbers(ratings=RATINGS.reverse())["ratings"]["ratings"]
    assert [row["label"] for row in found["labels"]] == ["L", "center", "Lean Right"]
    assert found["side_auc"] == 1
    assert found["spearman"] > 0.85 and found["class_matches"] > 0.8
    named = RATINGS.select("label", channel=pl.col("channel_id").str.to_uppercase())
    assert numbers(SCORES.rename({"channel_id": "channel_title"}), ratings=named)["ratings"]["ratings"]["side_auc"] == 1
    classes = SCORES.drop("ideology").with_columns(status=pl.lit("ok"))
    assert numbers(classes, ratings=RATINGS)["ratings"]["ratings"]["class_matches"] == found["class_matches"]


def test_sets_meet_the_same_coders_and_a_scale_borrows_channels(tmp_path):
    SCORES.head(200).select("video_id", ideology=2 * pl.col("ideology") + 1).write_parquet(tmp_path / "videos.parquet")
    (tmp_path / "subreddits.parquet").touch()
    found = numbers(
        {"text": SCORES, "matrix": tmp_path}, compare="noisy", pairs=PAIRS, placements=PLACEMENTS, ratings=RATINGS
    )
    text, matrix, noisy = found["comparison"]["pairs"]
    assert text["judgements"] == noisy["judgements"] == ((A < 200) & (B < 200)).sum()
    assert (matrix["agreement"], matrix["difference"]) == (text["agreement"], 0)
    assert found["comparison"]["placements"][2]["difference_high"] < 0
    line = found["comparison"]["crosswalk"][0]
    assert [line[key] for key in ("intercept", "slope", "equating_slope")] == pytest.approx([1, 2, 2])
    assert found["sets"]["matrix"]["ratings"]["ratings"]["channels"] == 20


def test_the_page_draws_every_figure_and_keeps_titles_as_text():
    reversed_scores = SCORES.with_columns(-pl.col("ideology"))
    report = ytlean.validate(reversed_scores, pairs=PAIRS, placements=PLACEMENTS, ratings=RATINGS)
    page = report.to_html()
    assert list(report.figures) == ["pair-agreement", "placements", "channel-means", "outlet-classes"]
    assert page.count("The scores run against the judgements") == 3
    assert "&lt;b&gt;</td>" in page


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (SCORES, {}, "nothing to check"),
        (SCORES.clear(), {"pairs": PAIRS}, "no rows"),
        (SCORES.with_columns(ideology=1), {"pairs": PAIRS}, "same ideology"),
        (SCORES.select("video_id", "noisy"), {"pairs": PAIRS}, "--column ideology=NAME"),
        (SCORES, {"pairs": PAIRS, "columns": {"ideology": "nosy"}}, "no column 'nosy'"),
        (SCORES, {"pairs": PAIRS.clear()}, "no rows"),
        (SCORES, {"pairs": PAIRS.head(3)}, "Only 3 different pairs"),
        (SCORES.tail(2), {"pairs": PAIRS}, "has no score"),
        (SCORES, {"pairs": PAIRS.with_columns(more_conservative=pl.lit("yes"))}, "Row 1 .* 'yes'"),
        (SCORES, {"pairs": PAIRS.with_columns(more_conservative=None)}, "has an answer yet"),
        (SCORES, {"pairs": PAIRS.with_columns(more_liberal="more_conservative")}, "more liberal and more conservative"),
        (SCORES, {"pairs": PAIRS.rename({"more_conservative": "answer"})}, "question and answer"),
        (SCORES, {"placements": PLACEMENTS.head(4)}, "Only 4 videos"),
        (SCORES, {"placements": PLACEMENTS.with_columns(placement=0)}, "same mean placement"),
        (SCORES, {"placements": PLACEMENTS.with_columns(pl.col("placement").clip(1, 3))}, "--center"),
        (SCORES, {"placements": PLACEMENTS.with_columns(pl.col("placement").replace(3, 99))}, "missing-value code"),
        (SCORES, {"placements": PLACEMENTS.with_columns(placement=pl.lit("lefty"))}, "'lefty'"),
        (SCORES, {"placements": [PLACEMENTS, PLACEMENTS.with_columns(pl.col("placement") + 4)]}, "different scales"),
        (SCORES, {"placements": SCORES.with_columns(model=pl.lit("fast"), code=1)}, "needs a placement column"),
        (SCORES.drop("channel_id"), {"ratings": RATINGS}, "name no channels"),
        (SCORES, {"ratings": RATINGS.head(8)}, "Every matched channel"),
        (SCORES, {"ratings": pl.concat([RATINGS, RATINGS.with_columns(label=pl.lit("R"))])}, "rated both"),
        (
            SCORES.select("title", "ideology", id=pl.int_range(300)),
            {"placements": SCORES.reverse().select("title", id=pl.int_range(300), label="noisy")},
            "Remove the id",
        ),
    ],
)
def test_bad_input_gets_a_message(scores, options, message):
    with pytest.raises(InputError, match=message):
        ytlean.validate(scores, **options)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("dropped", [[], ["video_id"]])
def test_sheets_are_blind_and_read_back(tmp_path, suffix, dropped):
    scores, videos, pairs = SCORES.drop(dropped), tmp_path / f"videos{suffix}", tmp_path / f"pairs{suffix}"
    score = dict(scores.select(scores.columns[0], "ideology").iter_rows())
    sheet = draw_sheet(scores, size=14, output=videos)
    assert sheet.columns == ["video_id", "title", "url", "coder", "placement"]
    assert sheet.equals(draw_sheet(scores.reverse(), size=14))
    for row, key in enumerate(sheet[scores.columns[0]][:12]):
        save_answer(videos, row, ANSWERS["placement"][round(score[key]) + 3], coder="ann")
    for row, (a, b, question) in enumerate(
        draw_sheet(scores, kind="pairs", size=12, output=pairs).select("video_a", "video_b", "question").rows()
    ):
        a_is_right = score[a if a in score else f"={a}"] > score[b if b in score else f"={b}"]
        save_answer(pairs, row, "a" if a_is_right == (question == "more conservative") else "b")
    found = numbers(scores, pairs=pairs, placements=videos)
    assert (found["pairs"]["judgements"], found["pairs"]["agreement"]) == (12, 1)
    assert found["placements"]["filtered"]["videos"] == 12
    assert found["placements"]["filtered"]["pearson_r"] > 0.9
    assert set(read_pairs(pairs)["question"]) == {"more conservative", "more liberal"}
    save_answer(videos, 0, None)
    assert read_placements(videos)["coder"].to_list() == ["ann"] * 11


def test_a_sheet_with_answers_is_never_replaced(cli, tmp_path):
    SCORES.write_csv(tmp_path / "scores.csv")
    command = "validate", tmp_path / "scores.csv", "--draw", "videos", "-o", tmp_path / "sheet.csv"
    assert cli(*command).code == 0
    save_answer(tmp_path / "sheet.csv", 3, "moderate")
    assert cli(*command).code == 2
    with pytest.raises(InputError, match="not an answer"):
        save_answer(tmp_path / "sheet.csv", 3, "a")
    assert read_sheet(tmp_path / "sheet.csv")["placement"][3] == "moderate"


@pytest.mark.parametrize("role", ["title", "video_id", "channel_title", "ideology"])
def test_a_mistyped_column_is_refused(role):
    message = f"no column 'hedline' to use as {role}"
    with pytest.raises(InputError, match=message):
        numbers(pairs=PAIRS, columns={role: "hedline"})
    with pytest.raises(InputError, match=message):
        draw_sheet(SCORES, videos=SCORES, columns={role: "hedline"})


def test_a_named_column_may_be_in_a_sheet_alone():
    sheet = PLACEMENTS.join(SCORES, on="video_id").select("coder", "placement", shown="title")
    found = numbers(placements=[sheet], columns={"title": "shown"})["placements"]["unfiltered"]
    assert found == pytest.approx(numbers(placements=PLACEMENTS)["placements"]["unfiltered"])
