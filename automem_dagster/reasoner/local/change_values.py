"""Whether two phrases are rival values for one thing. Only like replaces like: a place a place, a sum a sum."""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

from automem_core.text.grammar import ARTICLES, CALENDAR_WORDS, Token
from automem_core.text.lexicon import is_adjective, is_gerund, is_known, is_past, word_set
from automem_dagster.reasoner.local import change_words as known
from automem_dagster.reasoner.local.change_clauses import Terms, Words, is_empty, terms

Kind = Literal["date", "time", "figure", "name", "quality", "thing"]

_CLOCK = re.compile(r"\d{1,2}(?::\d\d)?[ap]m|\d{1,2}:\d\d|noon|midnight|am|pm")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d+|\d\d?(?:st|nd|rd|th)")
_WHEN = word_set("last this next yesterday today ago earlier")
_FUTURE = word_set("next tomorrow soon")


def value_of(phrase: Words) -> Words:
    """The phrase without a trailing time, as in "Lisbon last month"."""
    for i, token in enumerate(phrase):
        if i and token.word in _WHEN:
            return phrase[: max(1, i - 2)] if token.word == "ago" else phrase[:i]
    return phrase


def is_future(words: Words) -> bool:
    return any(token.word in _FUTURE for token in words)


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
    if is_name(content[-1]) and not content[0].is_number or (is_name(content[0]) and content[-1].is_number):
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
    return " ".join(token.word for token in value if token.word != "the") in _countries()


@cache
def _countries() -> frozenset[str]:
    table = files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text(encoding="utf-8")
    listed = (line.split("\t")[1] for line in table.splitlines() if not line.startswith("#"))
    return frozenset(name.split(" (")[0].lower() for name in listed) | word_set("uk us usa england scotland wales")
