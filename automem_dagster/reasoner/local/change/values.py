"""Whether two phrases are rival values for one thing. Only like replaces like: a place a place, a sum a sum."""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

from automem_core.text.grammar import ARTICLES, CALENDAR_WORDS, Token
from automem_core.text.lexicon import is_adjective, is_gerund, is_known, is_past, word_set
from automem_dagster.reasoner.local.change import words as known
from automem_dagster.reasoner.local.change.clauses import Terms, Words, is_empty, terms

Kind = Literal["date", "time", "figure", "name", "quality", "thing"]

_CLOCK = re.compile(r"\d{1,2}(?::\d\d)?[ap]m|\d{1,2}:\d\d|noon|midnight|am|pm")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d+|\d\d?(?:st|nd|rd|th)")
_WHEN = word_set("last this next yesterday today ago earlier")


def value_of(phrase: Words) -> Words:
    """The phrase without a trailing time, as in "Lisbon last month"."""
    for i, token in enumerate(phrase):
        if i and token.word in _WHEN:
            return phrase[: max(1, i - 2)] if token.word == "ago" else phrase[:i]
    return phrase


def is_name(token: Token) -> bool:
    """Capitalised, or missing from the dictionary as the names of tools are."""
    return not is_empty(token) and not token.is_number and (token.text != token.word or not is_known(token.word))


def kind_of(value: Words) -> Kind | None:
    content = [token for token in value if not is_empty(token) or token.word == "am"]
    if not content:
        return None
    if any(token.word.removesuffix("s") in CALENDAR_WORDS or _DATE.fullmatch(token.word) for token in content):
        return "date"
    if any(_CLOCK.fullmatch(token.word) for token in content):
        return "time"
    if (is_name(content[-1]) and not content[0].is_number) or (is_name(content[0]) and content[-1].is_number):
        return "name"
    if any(token.is_number for token in content):
        return "figure"
    last = content[-1].word
    bare = value[0].word not in ARTICLES
    return "quality" if bare and (is_adjective(last) or is_past(last) or is_gerund(last)) else "thing"


def about(value: Words) -> Terms:
    return terms(value) - known.INCIDENTAL


def unit_of(value: Words) -> Terms:
    """What is left of a figure without its digits."""
    return frozenset(rest for word in about(value) if (rest := re.sub(r"[\d.,:/-]", "", word)))


def differ(one: Words, other: Words) -> bool:
    """Whether each says something that the other does not. "Porto" and "central Porto" do not differ."""
    return not (about(one) <= about(other) or about(other) <= about(one))


def is_country(value: Words) -> bool:
    return _place_name(value) in _countries()


def is_place(value: Words) -> bool:
    """Whether it is a country or a city that the time zone database knows. Most towns are not."""
    return is_country(value) or _place_name(value) in _cities()


def _place_name(value: Words) -> str:
    return " ".join(token.word for token in value if token.word != "the")


@cache
def _countries() -> frozenset[str]:
    listed = frozenset(row[1].split(" (")[0] for row in _zone_table("iso3166.tab"))
    return listed | word_set("uk us usa england scotland wales")


@cache
def _cities() -> frozenset[str]:
    return frozenset(row[2].rpartition("/")[2].replace("_", " ") for row in _zone_table("zone.tab"))


def _zone_table(name: str) -> list[list[str]]:
    table = files("tzdata").joinpath(f"zoneinfo/{name}").read_text(encoding="utf-8")
    return [line.lower().split("\t") for line in table.splitlines() if not line.startswith("#")]
