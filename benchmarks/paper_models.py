"""Train and test the papers' models on the research data, and rewrite the tables in docs/paper-models.md.

    python benchmarks/paper_models.py --data DIR --work DIR [PART...]

Models, checkpoints and scores stay in the work folder. A second run resumes, and scores again only with models that
have changed, such as new bundled ones. The first takes about an hour on one core.
"""

import argparse
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import paper_data
import polars as pl

import ytlean
from ytlean.analysis.evaluation import BASELINES, Evaluation, evaluate_predictions
from ytlean.cli.display import progress_bar
from ytlean.core.output import write_table
from ytlean.core.progress import showing_progress
from ytlean.models.load import load_model
from ytlean.training.examples import fingerprint

PAGE = Path(__file__).parents[1] / "docs" / "paper-models.md"
SPLITS = ("random", "channel")
WIDTHS = {"word2vec-cnn": (64, 128, 256), "glove-lstm": (32, 64, 128)}
VECTOR_FILES = {"word2vec-cnn": "word2vec.bin", "glove-lstm": "glove.txt"}
WORD_VARIANTS = {
    "GloVe-LSTM, random": ("glove-lstm", "random"),
    "GloVe-LSTM, frozen": ("glove-lstm", "frozen"),
    "GloVe-LSTM, fine-tuned": ("glove-lstm", "fine-tuned"),
    "Word2Vec-CNN, frozen": ("word2vec-cnn", "frozen"),
    "Word2Vec-CNN, fine-tuned": ("word2vec-cnn", "fine-tuned"),
}
WORD_EPOCHS = {"random": 4, "frozen": 8, "fine-tuned": 4}
BUNDLED = ("default", "fast")
BERT = "BERT, fine-tuned (`polytc`)"
TABLE_7 = ("accuracy", "weighted_precision", "weighted_recall", "weighted_f1", "macro_f1")
HEADINGS = {"weighted_f1": "Weighted F1", "macro_f1": "Macro F1", "r": "r", "r2": "R²", "rmse": "RMSE", "mae": "MAE"}


@dataclass(frozen=True)
class Workbench:
    """The research data, and the folder in which finished work is kept."""

    data: Path
    work: Path

    def model(self, name: str, rows: pl.DataFrame, **options: object) -> Path:
        """Train a model, unless it is already there."""
        folder = self.work / "models" / name
        if not (folder / "model.json").exists():
            print(f"Training {name}", flush=True)
            ytlean.train(rows, output=folder, checkpoints=self.work / "checkpoints", **options)
        return folder

    def scores(self, source: Path | str, rows: pl.DataFrame) -> pl.DataFrame:
        """Score every row, unless this version of the model already has."""
        model = load_model(source)
        path = self.work / "scores" / f"{model.record.version}-{fingerprint(rows)[:12]}.parquet"
        if not path.exists():
            write_table(model.score(rows, fill_all=True), path)
        return pl.read_parquet(path)

    def evaluate(self, models: Mapping[str, Path | str], rows: pl.DataFrame) -> Evaluation:
        """Compare models on the same rows."""
        return evaluate_predictions(rows, {name: self.scores(source, rows) for name, source in models.items()})


def rewrite(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, and put it between its markers on the page."""
    table = "".join("| " + " | ".join(map(str, row)) + " |\n" for row in [header, ["---"] * len(header), *rows])
    print(f"\n{name}\n{table}", flush=True)
    before, start, rest = PAGE.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    PAGE.write_text(before + start + table + rest[rest.index("<!-- end -->") :], encoding="utf-8")


def cell(measures: pl.DataFrame, model: str, measure: str, *, interval: bool = False) -> str:
    found = measures.filter(model=model, measure=measure)["value", "low", "high"].rows()
    if not found:
        return "–"
    value, low, high = found[0]
    return f"{value:z.3f}" + (f" ({low:z.2f} to {high:z.2f})" if interval else "")


def rewrite_measures(name: str, measures: pl.DataFrame, shown: Sequence[str], intervals: Sequence[str]) -> None:
    header = ["Model", *(HEADINGS.get(measure, measure.replace("_", " ").capitalize()) for measure in shown)]
    rows = [
        [model, *(cell(measures, model, measure, interval=measure in intervals) for measure in shown)]
        for model in measures["model"].unique(maintain_order=True)
    ]
    rewrite(name, header, rows)


def vectors_for(bench: Workbench, recipe: str, sets: Mapping[str, pl.DataFrame]) -> Path:
    path = bench.work / VECTOR_FILES[recipe]
    if not path.exists():
        import paper_vectors

        words = paper_vectors.sentences(bench.data, pl.concat([sets["random-valid"], sets["random-test"]])["title"])
        (paper_vectors.write_glove if recipe == "glove-lstm" else paper_vectors.write_word2vec)(words, path)
    return path


def word_models(bench: Workbench) -> dict[str, dict[str, Path]]:
    """Choose each architecture's width on the validation channels, then train every variant under both splits."""
    sets = paper_data.title_sets(bench.data)

    def model(recipe: str, embeddings: str, width: int, split: str) -> Path:
        return bench.model(
            f"{recipe}-{embeddings}-{width}-{split}",
            paper_data.with_split(sets["train"], sets[f"{split}-valid"]),
            recipe=recipe,
            embeddings=embeddings,
            width=width,
            epochs=WORD_EPOCHS[embeddings],
            vectors=None if embeddings == "random" else vectors_for(bench, recipe, sets),
        )

    losses = {
        (recipe, width): min(
            load_model(model(recipe, "fine-tuned", width, "channel")).record.training["validation_losses"]
        )
        for recipe, widths in WIDTHS.items()
        for width in widths
    }
    best = {recipe: min(widths, key=lambda width: losses[recipe, width]) for recipe, widths in WIDTHS.items()}
    rows = [
        (f"`{recipe}`", width, f"{loss:.3f}", "yes" * (width == best[recipe]))
        for (recipe, width), loss in losses.items()
    ]
    rewrite("widths", ["Recipe", "Width", "Validation loss", "Chosen"], rows)
    return {
        split: {
            name: model(recipe, embeddings, best[recipe], split) for name, (recipe, embeddings) in WORD_VARIANTS.items()
        }
        for split in SPLITS
    }


def polytc(bench: Workbench) -> None:
    """PoLYTC's Tables 7 and 8."""
    sets, models = paper_data.title_sets(bench.data), word_models(bench)
    rows = paper_data.with_split(sets["train"], sets["channel-valid"])
    shared = {BERT: bench.model("polytc", rows, recipe="polytc", epochs=1)}
    shared["N-grams (`fast`), same titles"] = bench.model("fast", rows, recipe="fast")
    bundled = {f"Bundled `{name}`": name for name in BUNDLED}
    by_class = []
    for split in SPLITS:
        # The bundled models were trained on the random split's test titles.
        compared = models[split] | shared | (bundled if split == "channel" else {})
        evaluation = bench.evaluate(compared, sets[f"{split}-test"])
        rewrite_measures(f"table-7-{split}", evaluation.measures, TABLE_7, intervals=("accuracy", "macro_f1"))
        by_class.append(evaluation.by_class.with_columns(split=pl.lit(split)))
    for split, table in zip(SPLITS, by_class, strict=True):
        others = [name for name in table["model"].unique(maintain_order=True) if name != BERT]
        f1 = {(model, name): f"{value:.2f}" for model, name, value in table["model", "class", "f1"].rows()}
        own = table.filter(model=BERT)
        lines = [
            (name, f"{count:,}", *(f"{value:.2f}" for value in values))
            for name, count, *values in own["class", "rows", "precision", "recall", "f1"].rows()
        ]
        rewrite(f"table-8-{split}", ["Class", "Titles", "Precision", "Recall (the paper's accuracy)", "F1"], lines)
        rewrite(
            f"f1-{split}",
            ["Model", *own["class"]],
            [(model, *(f1[model, name] for name in own["class"])) for model in others],
        )


def lai(bench: Workbench) -> None:
    """Lai et al.'s regression, on unseen channels, with all its fields and on bare titles."""
    sets = paper_data.metadata_sets(bench.data)
    rows, test = paper_data.with_split(sets["train"], sets["valid"]), sets["test"]
    model = bench.model("lai", rows, recipe="lai", epochs=1, max_tokens=48, search_rows=480)
    scores = {
        "`lai`, all fields": bench.scores(model, test),
        "`lai`, title alone": bench.scores(model, test.select("title")),
    }
    scores |= {f"Bundled `{name}`, title alone": bench.scores(name, test.select("title")) for name in BUNDLED}
    measures = evaluate_predictions(test, scores).measures
    # The bundled models' scale is not the target's, so only their correlation means anything.
    comparable = measures.filter(
        ~pl.col("model").str.starts_with("Bundled") | (pl.col("measure") == "r"), pl.col("model") != BASELINES[1]
    )
    rewrite_measures("lai", comparable, ("r", "r2", "rmse", "mae", "coverage"), intervals=("r",))
    search = load_model(model).record.training["search"]
    rewrite(
        "lai-search",
        ["Learning rate", "Validation loss"],
        [(f"{trial['learning_rate']:g}", f"{trial['validation_loss']:.3f}") for trial in search],
    )


def transcripts(bench: Workbench) -> None:
    """Whether a transcript helps to tell left from right, by cross-validation over channels."""
    folds, lines = paper_data.transcript_folds(bench.data), []
    answers = pl.concat(test for _, test in folds)
    for recipe, options in {"fast": {}, "default": {"epochs": 4, "layers": 2}}.items():
        scores = {
            fields: pl.concat(
                bench.scores(
                    bench.model(f"{recipe}-{fields}-{index}", train, recipe=recipe, fields=fields, **options), test
                )
                for index, (train, test) in enumerate(folds)
            )
            for fields in ("title", "title,transcript")
        }
        evaluation = evaluate_predictions(answers, scores)
        cells = [cell(evaluation.measures, fields, "accuracy", interval=True) for fields in scores]
        lines.append(
            [f"`{recipe}`", *cells, cell(evaluation.differences, "title,transcript", "accuracy", interval=True)]
        )
    lines.append(
        ["Always the commoner side", cell(evaluation.measures, BASELINES[0], "accuracy", interval=True), "", ""]
    )
    print(f"{evaluation.rows} videos of {evaluation.channels} channels")
    rewrite("transcripts", ["Recipe", "Title", "Title and transcript", "Difference"], lines)


PARTS: dict[str, Callable[[Workbench], object]] = {
    "words": word_models,
    "polytc": polytc,
    "lai": lai,
    "transcripts": transcripts,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the research data")
    parser.add_argument("--work", type=Path, required=True, help="where to keep models and scores")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ytlean").setLevel(logging.INFO)
    with showing_progress(progress_bar):
        for part in arguments.parts or PARTS:
            PARTS[part](Workbench(arguments.data, arguments.work))


if __name__ == "__main__":
    main()
