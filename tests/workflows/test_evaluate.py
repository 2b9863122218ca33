import io
import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from tiny_training import invented_videos

import ytlean
from ytlean.analysis.evaluation import evaluate_predictions
from ytlean.core.errors import InputError

CLASSES = np.array(["Center", "Far Left", "Left", "Right"])
NEW_VIDEOS = invented_videos(120, seed=1)


def simulated(rows=600, channels=40, seed=0):
    """Answers, and predictions whose errors are shared within a channel."""
    generator = np.random.default_rng(seed)
    channel = generator.integers(channels, size=rows)
    label, ideology = generator.choice(4, rows, p=[0.5, 0.1, 0.2, 0.2]), generator.normal(0, 1, rows)
    shares = generator.dirichlet(np.ones(4), rows) + 0.3 * np.eye(4)[label] * (channel % 2)[:, None]
    shares /= shares.sum(axis=1, keepdims=True)
    guess = 0.7 * ideology + generator.normal(0, 0.5, channels)[channel] + generator.normal(0.2, 0.3, rows)
    answers = pl.DataFrame({"label": CLASSES[label], "ideology": ideology, "channel_id": channel.astype(str)})
    scores = pl.DataFrame(shares, schema=["p_center", "p_far_left", "p_left", "p_right"]).with_columns(
        leaning=CLASSES[shares.argmax(axis=1)], ideology=guess, ideology_low=guess - 1, ideology_high=guess + 0.5
    )
    return answers, scores


def values(table, model="m", column="value"):
    return dict(table.filter(model=model)["measure", column].rows())


def test_measures_match_scikit_learn():
    answers, scores = simulated()
    evaluation = evaluate_predictions(answers, {"m": scores})
    truth, guess, shares = answers["label"].to_list(), scores["leaning"].to_list(), scores.select("^p_.*$").to_numpy()
    y, x = answers["ideology"].to_numpy(), scores["ideology"].to_numpy()
    excess = shares.max(axis=1) - np.equal(truth, guess)
    expected = {
        "accuracy": metrics.accuracy_score(truth, guess),
        "side_accuracy": np.mean(
            [one.split()[-1] == other.split()[-1] for one, other in zip(truth, guess, strict=True)]
        ),
        "log_loss": metrics.log_loss(truth, shares),
        "brier": metrics.brier_score_loss(truth, shares),
        "calibration_error": np.abs(np.histogram(shares.max(axis=1), 10, (0, 1), weights=excess)[0]).sum() / len(y),
        "r": stats.pearsonr(x, y).statistic,
        "r2": metrics.r2_score(y, x),
        "rmse": metrics.root_mean_squared_error(y, x),
        "mae": metrics.mean_absolute_error(y, x),
        "bias": (x - y).mean(),
        "coverage": ((x - 1 <= y) & (y <= x + 0.5)).mean(),
        "width": 1.5,
    }
    for average in ("weighted", "macro"):
        own = metrics.precision_recall_fscore_support(truth, guess, average=average)
        expected |= {f"{average}_{name}": own[index] for index, name in enumerate(("precision", "recall", "f1"))}
    assert values(evaluation.measures) == pytest.approx(expected)

    order = ["Far Left", "Left", "Center", "Right"]
    assert evaluation.by_class["class"].to_list() == order
    report = np.transpose(metrics.precision_recall_fscore_support(truth, guess, labels=order))
    assert evaluation.by_class["precision", "recall", "f1", "rows"].to_numpy() == pytest.approx(report)
    assert (
        evaluation.confusion["rows"].to_list() == metrics.confusion_matrix(truth, guess, labels=order).ravel().tolist()
    )
    baseline = values(evaluation.measures, "baseline: commonest")
    assert (baseline["accuracy"], baseline["rmse"]) == pytest.approx((truth.count("Center") / len(y), y.std()))
    assert "r" not in baseline


def test_intervals_match_scipys_bootstrap_over_channels():
    answers, scores = simulated()
    errors = [
        part["error"].to_numpy()
        for part in answers.with_columns(error=scores["ideology"] - answers["ideology"]).partition_by("channel_id")
    ]
    expected = stats.bootstrap(
        (np.arange(len(errors)),),
        lambda picked: np.concatenate([errors[index] for index in picked]).mean(),
        method="percentile",
        n_resamples=2000,
        rng=0,
    ).confidence_interval
    by_channel = evaluate_predictions(answers, {"m": scores}).measures
    by_row = evaluate_predictions(answers.drop("channel_id"), {"m": scores}).measures
    low, high = (values(by_channel, column=end)["bias"] for end in ("low", "high"))
    assert (low, high) == pytest.approx(tuple(expected), abs=0.025)
    assert values(by_row, column="high")["bias"] - values(by_row, column="low")["bias"] < (high - low) / 2


def test_differences_are_paired():
    answers, scores = simulated()
    evaluation = evaluate_predictions(answers, {"first": scores, "m": scores.with_columns(pl.col("ideology") + 0.01)})
    assert [values(evaluation.differences, column=end)["bias"] for end in ("low", "high")] == pytest.approx(
        [0.01, 0.01]
    )


def test_rows_missing_one_kind_of_label_still_count_for_the_other():
    answers, scores = simulated()
    first = pl.int_range(pl.len()) < 200
    mixed = answers.with_columns(pl.when(first).then("label"), pl.when(~first).then("ideology"))
    classes = evaluate_predictions(answers[:200].drop("ideology"), {"m": scores[:200]}).measures
    numbers = evaluate_predictions(answers[200:].drop("label"), {"m": scores[200:]}).measures
    assert values(evaluate_predictions(mixed, {"m": scores}).measures) == pytest.approx(
        values(classes) | values(numbers)
    )


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    ytlean.train(invented_videos(), output=folder / "both", recipe="fast")
    lower = invented_videos().select(
        "title", "channel_id", pl.col("label").str.to_lowercase().replace({"left": "right", "right": "left"})
    )
    ytlean.train(lower, output=folder / "swapped", recipe="fast")
    return folder / "both", folder / "swapped"


def test_models_are_compared_in_one_table(models, cli, tmp_path):
    NEW_VIDEOS.write_csv(data := tmp_path / "videos.csv", separator=";")
    outcome = cli("evaluate", data, "--model", models[0], "--model", models[1])
    table = pl.read_csv(io.StringIO(outcome.out))
    assert table["model"].to_list() == ["both", "swapped", "baseline: commonest", "baseline: random"]
    assert table["accuracy"].head(3).to_list() == pytest.approx([1, 1 / 3, 1 / 3])
    assert table["channels_in_training"].to_list() == [0, 0, None, None]

    cli("evaluate", data, "--model", models[1], "-o", tmp_path / "numbers.json")
    groups = json.loads((tmp_path / "numbers.json").read_text())["models"]["swapped"]["by_group"]
    accuracy = {row["group"]: row["value"] for row in groups if row["measure"] == "accuracy"}
    assert (accuracy["left"], accuracy["center"], accuracy["right"]) == (0, 1, 0)
    assert {"2019", "2020"} < set(accuracy)


def test_training_channels_are_noticed(models, caplog):
    report = ytlean.evaluate(pl.concat([invented_videos(), NEW_VIDEOS]), model=models)
    trained = json.loads((models[0] / "model.json").read_text())["training"]["split"]["train"]
    assert report.numbers["models"]["both"]["channels_in_training"] == trained["channels"]
    assert f"{trained['channels']} of the 72 test channels ({trained['rows']} rows)" in caplog.text
    assert "channel-0" not in (models[0] / "channels.txt").read_text()
    page = report.to_html()
    assert "New and familiar channels" in page and page.count("<svg") >= 4


def test_a_tiny_or_constant_sample_gives_no_nan(models):
    report = ytlean.evaluate(NEW_VIDEOS.filter(label="Left").head(2).with_columns(ideology=1.0), model=models[0])
    own = report.numbers["models"]["both"]
    assert own["accuracy"] == 1 and own["accuracy_low"] is None and "r" not in own
    assert not report.table.select(pl.any_horizontal(pl.col(pl.Float64).is_nan().any())).item()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (NEW_VIDEOS.select("title"), {}, "No label column"),
        (NEW_VIDEOS.head(0), {}, "Only 0 row"),
        (NEW_VIDEOS.select("title", label=pl.int_range(pl.len()) % 3), {}, "--classes"),
        (NEW_VIDEOS.with_columns(title=pl.lit("")), {}, "has text"),
        (NEW_VIDEOS, {"split": "test"}, "no split column"),
        (NEW_VIDEOS.with_columns(split=pl.lit("train")), {}, "--split all"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(data, options, message, models):
    with pytest.raises(InputError, match=message):
        ytlean.evaluate(data, model=models[0], **options)


def test_the_page_fits_a_phone_and_its_tables_download_as_numbers(models, browser):
    report = ytlean.evaluate(NEW_VIDEOS, model=models)
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.set_content(report.to_html())
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator(".headlines li").first.inner_text().split()[:4] == ["1.00", "Accuracy", "of", "“both”"]
    assert page.get_by_role("columnheader", name="swapped minus both").count() == 1
    assert "the download has them all" not in page.inner_text("main")
    assert values(report.tables["measures"], "swapped")["accuracy"] == pytest.approx(1 / 3)
    assert report.tables["by-side"].filter(model="swapped", group="left", measure="accuracy")["value"].item() == 0
