"""A panel's respondents: each one's party and survey weight."""

from collections.abc import Mapping

import polars as pl

from ytlean.core.errors import InputError
from ytlean.sources.labelled import as_classes
from ytlean.sources.tables import Source, read_table
from ytlean.sources.values import standardise

TRAITS = ("party", "weight")
MAX_PARTIES = 60
EVERYONE, NO_PARTY = "Everyone", "No party given"

_PERSON, _PARTY, _WEIGHT = pl.col("person_id"), pl.col("party"), pl.col("weight")


def read_people(source: Source, columns: Mapping[str, str]) -> pl.DataFrame:
    """Read the table of respondents. A name chosen for the visits' id column applies here only if it is here too."""
    table = read_table(source, columns=columns)
    chosen = {role: name for role, name in columns.items() if role in TRAITS or (role == "person_id" and name in table)}
    people = standardise(table, columns=chosen, required=["person_id"], optional=TRAITS)
    if not people["person_id"].count():
        raise InputError("The table of people has no rows with an id.")
    if people.width == 1:
        raise InputError(
            f"The table of people has no party or weight column among {', '.join(table.columns[:30])}. "
            "Name the grouping with --column party=NAME."
        )
    return people


def _one_row_each(rows: pl.DataFrame) -> pl.DataFrame:
    traits = [trait for trait in TRAITS if trait in rows]
    rows = rows.select("person_id", *traits).drop_nulls("person_id").unique(maintain_order=True)
    if "party" in rows:
        rows = rows.with_columns(as_classes(rows["party"]))
    for trait in traits:
        if (unsure := rows.filter(pl.col(trait).drop_nulls().n_unique().over(_PERSON) > 1)).height:
            raise InputError(f"The person {unsure['person_id'][0]!r} has more than one {trait}. Give each person one.")
    return rows.group_by(_PERSON, maintain_order=True).agg(pl.col(traits).drop_nulls().first())


def _respelled(people: pl.DataFrame, viewers: pl.Series) -> pl.DataFrame:
    """Spell ids as the visits do where a spreadsheet has turned 007 into 7, if that confuses no two people."""
    own, theirs = (ids.str.replace(r"^0+(\d+)$", "${1}") for ids in (people["person_id"], viewers))
    if own.is_duplicated().any() or theirs.is_duplicated().any():
        return people
    return people.with_columns(person_id=own.replace_strict(theirs, viewers, default=people["person_id"]))


def _settle_weights(people: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    if "weight" not in people or not people["weight"].count():
        return people.with_columns(weight=1.0), []
    if (people["weight"] < 0).any() or not (people["weight"] > 0).any():
        raise InputError("Survey weights cannot be negative, and at least one respondent's must be above zero.")
    people = people.with_columns(_WEIGHT.fill_null(0))
    unweighted = (people["weight"] == 0).sum()
    caution = f"Respondents with no survey weight, left out of the groups' figures: {unweighted:,}."
    return people, [caution] if unweighted else []


def match_people(visits: pl.DataFrame, listed: pl.DataFrame | None) -> tuple[pl.DataFrame, list[str]]:
    """Give everyone in `visits` a party and a weight, from the `listed` people or else from the visits themselves.

    Returns:
        One row a respondent, and a sentence on each kind of respondent that could not be fully used.
    """
    viewers, cautions = visits["person_id"].unique(maintain_order=True), []
    known = _one_row_each(visits.drop([] if listed is None else listed.drop("person_id").columns, strict=False))
    if listed is not None:
        known = _respelled(_one_row_each(listed), viewers).join(
            known, on="person_id", how="left", maintain_order="left"
        )
    unlisted = viewers.filter(~viewers.is_in(known["person_id"].implode()))
    if len(unlisted) == len(viewers):
        raise InputError(
            f"No id in the table of people (such as {known['person_id'][0]!r}) "
            f"matches one in the histories (such as {viewers[0]!r})."
        )
    if len(unlisted):
        cautions.append(f"Respondents missing from the table of people: {len(unlisted):,} (such as {unlisted[0]}).")
    if silent := known.height - len(viewers) + len(unlisted):
        cautions.append(f"People who are listed but have no video views, and so are left out: {silent:,}.")
    people, unweighted = _settle_weights(
        viewers.to_frame().join(known, on="person_id", how="left", maintain_order="left")
    )
    has_party = "party" in people and people["party"].count() > 0
    if not has_party:
        cautions.append("No party column was found, so everyone is in one group. To name one: --column party=NAME.")
    people = people.select(
        _PERSON, _PARTY.fill_null(NO_PARTY) if has_party else pl.lit(EVERYONE).alias("party"), _WEIGHT
    )
    if (groups := people["party"].n_unique()) > MAX_PARTIES:
        raise InputError(f"The party column has {groups:,} values, and at most {MAX_PARTIES} groups can be compared.")
    return people, cautions + unweighted
