"""Telling from a later memory that a plan was carried out or given up."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from automem_core.text.grammar import drop_lead_in, expand, is_question, sentences, split_speaker
from automem_core.text.keywords import stem
from automem_core.text.lexicon import any_of, is_known, is_past, lemma, word_set
from automem_dagster.reasoner.local.plans_tasks import (
    ADVERBS,
    LIST,
    Task,
    first_clause,
    read_plan,
    read_task,
    same_thing,
    same_verb,
)

Outcome = Literal["done", "dropped"]


def _before_task(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"{any_of(phrases)}:? (?=(?P<task>.+))", re.IGNORECASE)


_ACHIEVED = _before_task(
    rf"""(?:finished|completed|done)(?: with| up| (?:the|a|my) task (?:of|to))?, wrapped up, managed to, (?:was|were) {ADVERBS}able to, remembered to,
    got(?:ten)? a?round to, (?:took|taken) care of, dealt with, handled, sorted(?: out)?, (?:ticked|crossed) off"""
)
_GIVEN_UP = _before_task(
    rf"""(?:no longer|not) {ADVERBS}(?:need(?: to)?|have to|plan(?:ning)? (?:to|on)|going to|intend to)(?: track)?,
    no longer(?: tracking)?, no need to, stop(?:ped)? tracking, decided (?:not to|against), will not be(?! able),
    (?:can|could|will) not (?:be able to )?(?:make(?: it to)?|attend), cancell?(?:ed|ing), called off, scrapped,
    (?:gave|given|giving) up on, (?:abandoned|dropped|shelved)(?: (?:the|my|our) (?:plan|idea) (?:to|of))?,
    never mind, forget about"""
)
_STRUCK_OFF = re.compile(
    rf"\b(?:remov|delet|tak|took|drop|cross|tick|check|scratch|strik)\w* (?P<task>.+?) (?:from|off(?: of)?) {LIST}",
    re.IGNORECASE,
)
# "The flight is booked", "got the brakes fixed", "Tax return: done".
_STATE = re.compile(
    rf"(?:^|[,;] |\b(?:and|so|but) )(?P<task>[^,;]+?)(?::| is| are| was| were| got| (?:has|have|can) {ADVERBS}be(?:en)?)"
    rf" {ADVERBS}(?P<state>no longer needed|taken care of|called off|\w+)",
    re.IGNORECASE,
)
_GOT_DONE = re.compile(r"\b(?:got|gotten|had) (?P<task>(?:\S+ ){1,5}?)(?P<state>\w+(?:ed|ne|id|nt|ut))\b", re.I)
_OVER = word_set("done finished complete completed handled sorted over") | {"taken care of"}
_OFF = word_set("cancelled canceled off scrapped abandoned shelved removed") | {"no longer needed", "called off"}
# A verb where a clause's own verb stands: after its subject, or first in a note that has none.
_DEED = re.compile(
    rf"(?:^\W*|[,;:] |\b(?:i|we|he|she|user|and|then|(?-i:[A-Z][a-z]+)) ){ADVERBS}(?:ha(?:ve|s) {ADVERBS})?"
    r"(?=(?P<task>(?P<verb>\w+)\b.*))",
    re.IGNORECASE,
)
_SAME_IN_THE_PAST = word_set("set put cut read quit shut")

# Earlier in the clause, these leave the deed undone.
_UNREAL = re.compile(
    any_of(
        """not, never, if, unless, once, until, when, whether, wish, hope, almost, nearly, half, partly, would, should,
        could, might, must, will, (?:need|have|has|want|going|plan|planning|trying)s? to, you(?! can)"""
    ),
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,;—]| - |\b(?:but|so|because)\b|\band (?=I|we)")
_LONG_AGO = re.compile(
    r"\b(?:last (?:year|summer|winter|spring|autumn)|(?:years?|months) ago|used to)\b", re.IGNORECASE
)
# What "did it" or "decided against it" points back to.
_ONCE_PLANNED = _before_task("(?:was|were) (?:going|planning|supposed) to, (?:needed|had|meant|planned) to")
_QUOTED = re.compile(r"""(?<!\w)["'](?P<task>[^"]+?)[.,]?["'](?!\w)""")
# Finishing a thing is not yet parting with it.
_HANDING_OVER = word_set("send submit email mail post file return publish deploy sell buy")


@dataclass(frozen=True)
class _Report:
    outcome: Outcome
    task: Task
    merely_finished: bool = False


@dataclass(frozen=True)
class _News:
    """All that one memory reports."""

    speaker: str | None
    reports: tuple[_Report, ...]
    terms: frozenset[str]
    says_done: bool
    """It calls some unnamed "it" done, so what it strikes off a list was not given up."""


def outcome(plan: str, later: str) -> Outcome | None:
    """Whether a later memory shows this to-do line done or dropped."""
    news, (owner, task) = _read_news(later), read_plan(plan)
    if news.terms.isdisjoint(task.terms) or (owner and news.speaker not in (None, owner)):
        return None
    if owner and news.speaker is None and owner not in later and re.search(r"\bI\b", later):
        return None  # what I did closes no plan of Dana's
    found = {report.outcome for report in news.reports if _is_about(report, task)}
    if not found:
        return None
    return "done" if "done" in found or news.says_done else "dropped"


def _is_about(report: _Report, planned: Task) -> bool:
    told = report.task
    if not same_thing(planned, told):
        return False
    if told.verb in (None, "do"):
        return not (report.merely_finished and planned.verb in _HANDING_OVER)
    # "Board meeting" reads as an order to board, so a verb may turn out to be part of the other's thing.
    if planned.verb and stem(planned.verb) in told.thing and same_verb(told.verb, None):
        return True
    if planned.verb in ("do", "finish", "complete") and (
        told.verb in _HANDING_OVER or stem(told.verb) in planned.thing
    ):
        return True  # "finish the migration" and "migrated"
    return same_verb(planned.verb, told.verb) or stem(told.verb) in planned.thing[:1]


@lru_cache(maxsize=4096)
def _read_news(text: str) -> _News:
    speaker, said = split_speaker(expand(text))
    statements = [
        drop_lead_in(s).rstrip(" .!?") for s in sentences(said) if not is_question(s) or _STRUCK_OFF.search(s)
    ]
    antecedent = _ONCE_PLANNED.search(said) or _QUOTED.search(said)
    reports, says_done = [], False
    for statement in statements:
        for result, phrase, cue in _claims(statement):
            quoted = _QUOTED.search(phrase)
            task = read_task(quoted["task"] if quoted and quoted.start() < 12 else first_clause(phrase))
            if not task.thing and task.verb in (None, "do"):
                says_done |= result == "done"
                if not antecedent:
                    continue
                task = read_task(first_clause(sentences(antecedent["task"])[0]))
            reports.append(_Report(result, task, merely_finished=cue.lower().startswith(("finish", "complet"))))
    return _News(speaker, tuple(reports), frozenset().union(*(report.task.terms for report in reports)), says_done)


def _claims(sentence: str) -> Iterator[tuple[Outcome, str, str]]:
    """Each phrase that a sentence says is done or dropped, with the words that say so."""
    for found in _STRUCK_OFF.finditer(sentence):
        if not re.search(r"(?i)\b(?:not|never|if)\b", _clause_before(found.start(), sentence)):
            yield "done" if re.match("(?i)cross|tick|check", found[0]) else "dropped", found["task"], ""
    for found in _GIVEN_UP.finditer(sentence):
        if _is_real(found.start(), re.sub(r"\b(?:will|you)\b", lambda word: " " * len(word[0]), sentence)):
            yield "dropped", found["task"], found[0]
    for found in _ACHIEVED.finditer(sentence):
        if _is_real(found.start(), sentence):
            yield "done", found["task"], found[0]
    for found in (*_STATE.finditer(sentence), *_GOT_DONE.finditer(sentence)):
        thing, state = found["task"], found["state"].lower()
        if _is_real(found.start("state"), sentence):
            if state in _OVER or state in _OFF:
                yield "done" if state in _OVER else "dropped", thing, state
            if _is_deed(state):
                yield "done", f"{state} {thing}", ""
    for found in _DEED.finditer(sentence):
        if _is_deed(found["verb"].lower(), found[0]) and _is_real(found.start("verb"), sentence):
            yield "done", found["task"], ""


def _is_deed(verb: str, subject: str = "") -> bool:
    if verb in _SAME_IN_THE_PAST:
        return bool(subject.strip())  # with no subject, "Set up the printer" is an order
    return (is_past(verb) and lemma(verb) != "be") or (verb.endswith("ed") and not is_known(verb))


def _clause_before(position: int, sentence: str) -> str:
    return _CLAUSE_BREAK.split(sentence[:position])[-1]


def _is_real(position: int, sentence: str) -> bool:
    """Whether what stands at this position is told as a recent fact."""
    return not (_UNREAL.search(_clause_before(position, sentence)) or _LONG_AGO.search(sentence))
