"""The part of the validation report that each check fills."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ytlean.analysis.pair_check import PairCheck
from ytlean.analysis.placement_check import KEPT, PlacementCheck
from ytlean.analysis.rating_check import RatingCheck
from ytlean.analysis.selection import Scoring
from ytlean.reports import score_charts
from ytlean.reports import validation_charts as charts
from ytlean.reports.interval_tables import PLAIN, SHARE, Blocks, interval_table, with_interval
from ytlean.reports.report import Caution, Figure, Headlines, Table
from ytlean.reports.score_wording import counted, name_cautions, percent, written

OUTLETS = 15
MAX_LABELS = 15
REVERSED = Caution(
    "The scores run against the judgements. If higher means further left on either, flip its sign: "
    "ytlean reads negative as left."
)


def _left_out(counts: Mapping[str, int], reasons: Mapping[str, str]) -> str:
    parts = [f"{counts[key]:,} {reason}" for key, reason in reasons.items() if counts[key]]
    return f" Left out: {'; '.join(parts)}." if parts else ""


def pair_blocks(check: PairCheck) -> Blocks:
    """Lay out the pairwise check."""
    numbers, unit = check.numbers, check.judgements["unit"][0]
    left_out = _left_out(
        numbers["left_out"],
        {
            "not_ideological": "marked not ideological",
            "unscored": f"with a {unit} that has no score",
            "same_video": f"of a {unit} against itself",
        },
    )
    probit = (
        f"There is no probit fit, as {numbers['probit_problem']}."
        if numbers["probit_problem"]
        else f"The probit slope on distance is {with_interval(numbers, 'probit_slope')}."
    )
    majority = numbers["majority"]
    bins = [
        {
            "subset": f"{row['start']:g} or more apart"
            if row["end"] is None
            else f"{row['start']:g} to {row['end']:g} apart"
        }
        | {key: row[key] for key in ("judgements", "agreement", "agreement_low", "agreement_high")}
        for row in numbers["bins"]
    ]
    return [
        f"In {counted(numbers['judgements'], 'judgement')} of {counted(numbers['pairs'], 'pair')} of {unit}s, coders "
        f"and scores gave the same order in {with_interval(numbers, 'agreement', SHARE)}. Chance would give 50%. "
        f"{probit}{left_out}",
        majority
        and f"Two coders of the same pair agreed with each other in {percent(numbers['coder_agreement'])} of cases. "
        f"The coders’ majority agreed with the scores on {percent(majority['agreement'])} of the "
        f"{counted(majority['pairs'], 'pair')} that had one.",
        REVERSED if numbers["agreement_high"] < 0.5 else None,
        Figure(
            "pair-agreement",
            "Agreement should rise with distance, since close pairs are hard for people too. Lines and the band are "
            "95% intervals; each dot in (b) is a judgement. Compare Lai et al., Figure 4.",
            lambda: charts.agreement_panels(check),
        ),
        interval_table(
            "pair-agreement",
            f"Agreement by distance, side and question. The scores’ standard deviation is {numbers['score_sd']:.3g}.",
            bins + [row | {"subset": row["subset"].capitalize()} for row in numbers["subsets"]],
            {"subset": "Pairs", "judgements": "Judgements", "agreement": "Agree", "agreement_interval": "95% interval"},
            {"agreement": SHARE},
        ),
    ]


def _coder_blocks(coders: Mapping[str, Any]) -> Blocks:
    if coders["krippendorff_alpha"] is None:
        return [
            "Too few videos were placed twice to measure the coders’ agreement, or for the cross-aisle filter to act."
        ]
    return [
        f"On the {counted(coders['videos_coded_twice'], 'video')} placed more than once, Krippendorff’s alpha is "
        f"{written(coders['krippendorff_alpha'], PLAIN)}. One coder correlates with the mean of the others at "
        f"{written(coders['r_with_others'], PLAIN)}, which is the mark for the unfiltered scores to reach.",
        Table(
            "coders",
            "Each coder against the mean of the others. A positive gap is further to the right.",
            pl.DataFrame(coders["each"], infer_schema_length=None),
            {"coder": "Coder", "videos": "Videos", "r_with_others": "Correlation", "mean_gap": "Mean gap"},
            rows=10,
        )
        if coders["each"]
        else None,
    ]


def _gate_sentence(gate: Mapping[str, int]) -> str:
    passed = gate["political"] - gate["political_rejected"] + gate["not_political_passed"]
    rejected = gate["political"] + gate["not_political"] - passed
    text = f"Of {passed:,} videos that the gate passed, coders found {gate['not_political_passed']:,} not political."
    if not rejected:
        return f"{text} To see what it wrongly rejects, draw the sample from the output of score --all."
    return f"{text} Of {rejected:,} that it rejected, they found {gate['political_rejected']:,} political."


def placement_blocks(check: PlacementCheck, scoring: Scoring) -> Blocks:
    """Lay out the seven-point check."""
    numbers, gate = check.numbers, check.numbers["gate"]
    titles = {"filtered": "With the paper’s filters", "unfiltered": "Without filters"}
    everything = check.videos.drop_nulls(["human", "ideology"])
    samples = {"filtered": everything.filter(pl.col("filter") == KEPT), "unfiltered": everything}
    left_out = _left_out(
        numbers["left_out"],
        {
            "unscored": "with no score",
            "not_political": "that half or more of their coders called not political",
            "cross_aisle": "that a quarter or more of their coders placed on each side",
            "too_few_coders": "with too few coders",
        },
    )
    columns = {
        "sample": "Sample", "videos": "Videos", "pearson_r": "Pearson’s r", "pearson_r_interval": "95% interval",
        "spearman": "Spearman", "left_scored_left": "Liberal, scored left",
        "right_scored_right": "Conservative, scored right",
    }  # fmt: skip
    return [
        f"Coders gave {counted(numbers['answers'], 'answer')} on {counted(numbers['coded_videos'], 'video')}, of which "
        f"{numbers['filtered']['videos']:,} have a score and pass the paper’s filters.{left_out} The filters drop the "
        "hardest videos, so the unfiltered result is the one that applies to videos nobody has coded.",
        REVERSED if numbers["unfiltered"]["pearson_r_high"] < 0 else None,
        interval_table(
            "placement-correlations",
            "Scores against the coders’ mean placement.",
            [{"sample": title} | numbers[name] for name, title in titles.items()],
            columns,
            dict.fromkeys(("left_scored_left", "right_scored_right"), SHARE),
        ),
        Figure(
            "placements",
            "Each dot is a video, nudged to keep it in view; grey rings fail the filters. The curve is a "
            "LOESS fit with its 95% band. Compare Lai et al., Figure 5.",
            lambda: [
                charts.placement_panel(samples[name], check.curves.get(name), scoring, title)
                for name, title in titles.items()
                if samples[name].height
            ],
        ),
        *_coder_blocks(numbers["coders"]),
        gate and _gate_sentence(gate),
        Table(
            "worst-disagreements",
            "The worst disagreements among the filtered videos, once the scores are put on the coders’ scale. "
            "Either may be the one at fault.",
            check.worst.with_columns(video=pl.coalesce("title", "item")),
            {"video": "Video", "ideology": "Score", "human": "Mean placement", "coders": "Coders"},
            rows=10,
        ),
    ]


def _outlets(channels: pl.DataFrame) -> pl.DataFrame:
    """Pick the channels with most videos in each rating, as PoLYTC shows fifteen."""
    rank = pl.col("videos").rank("ordinal", descending=True).over("label")
    chosen = channels.filter(rank <= max(OUTLETS // channels["label"].n_unique(), 1)).head(2 * OUTLETS)
    return chosen.with_columns(political_videos="videos", outlet=pl.format("{}: {}", "label", "channel"))


def rating_blocks(check: RatingCheck, scoring: Scoring) -> Blocks:
    """Lay out one scheme of channel ratings."""
    numbers, outlets, has_rows = check.numbers, _outlets(check.channels), check.labels.height <= MAX_LABELS
    left_out = _left_out(
        numbers["left_out"], {"not_found": "not in the scores", "too_few_videos": "with too few scored videos"}
    )
    headlines = [
        (written(numbers[name], style), label)
        for name, style, label in (
            ("spearman", PLAIN, "rank correlation of mean score and rating"),
            ("side_auc", SHARE, "of left-right pairs of channels in order"),
            ("class_matches", SHARE, "of channels whose commonest class is on the rated side"),
        )
        if numbers[name] is not None
    ]
    unordered = ", ".join(numbers["unordered_labels"][:MAX_LABELS])
    columns = {
        "label": "Rating", "channels": "Channels", "videos": "Videos", "median": "Median channel",
        "same_side": "Mean on the rated side", "class_matches": "Commonest class on the rated side",
    }  # fmt: skip
    shares = dict.fromkeys(("same_side", "class_matches"), SHARE)
    return [
        Headlines(headlines) if headlines else None,
        *name_cautions(scoring),
        f"{counted(numbers['channels'], 'rated channel')} have {counted(numbers['videos'], 'scored video')}.{left_out}"
        + (
            f" These ratings have no known place on the spectrum, so are shown but not counted: {unordered}."
            if unordered
            else ""
        )
        + " A model that was trained on these channels may only be recognising them.",
        REVERSED if (numbers["spearman_high"] or 0) < 0 else None,
        Figure(
            "channel-means",
            "Each dot is a channel’s mean score; black marks the median and quartiles. Compare Lai et al., Figure 3a.",
            lambda: charts.channel_means(check.channels, check.labels, scoring),
        )
        if scoring.has_score and has_rows
        else None,
        interval_table("by-rating", "Channels by rating.", check.labels, columns, shares),
        Figure(
            "outlet-classes",
            "Class shares in the largest channels of each rating. Compare PoLYTC, Figure 5.",
            lambda: score_charts.class_bars(outlets, "outlet", scoring.classes),
        )
        if scoring.classes
        else Figure(
            "outlet-scores",
            "Videos’ scores in the largest channels of each rating: median, quartiles, and 5th to 95th percentile.",
            lambda: score_charts.box_plots(outlets, "outlet", scoring),
        ),
        interval_table(
            "rated-channels",
            "The rated channels, the largest first.",
            check.channels.sort("videos", descending=True, maintain_order=True).drop("position"),
            {
                "channel": "Channel",
                "label": "Rating",
                "videos": "Videos",
                "mean": "Mean",
                "commonest_class": "Commonest class",
            },
            {},
            shown=8,
        ),
    ]
