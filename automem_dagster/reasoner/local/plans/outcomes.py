"""Telling from a later memory that a plan was carried out or given up."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from automem_core.text.grammar import AUXILIARIES, drop_lead_in, expand, is_question, sentences, split_speaker
from automem_core.text.keywords import stem
from automem_core.text.lexicon import is_known, is_past, word_set
from automem_dagster.reasoner.local.plans import phrases
from automem_dagster.reasoner.local.plans.tasks import Task, first_clause, read_plan, read_task, same_thing, same_verb

Outcome = Literal["done", "dropped"]

_OVER = word_set("done finished complete completed handled sorted over") | {"taken care of"}
_OFF = word_set("cancelled canceled off scrapped abandoned shelved") | {"no longer needed", "called off"}
_SAME_IN_THE_PAST = word_set("set put cut read quit shut")
# Finishing a thing is not yet parting with it, while parting with it shows it finished.
_HANDING_OVER = word_set("send submit email mail post file return publish deploy sell buy")
_GETTING_THROUGH = word_set("do finish complete")

_STATES = (phrases.STATE, phrases.JOTTED_STATE, phrases.GOT_DONE)
_CLAUSE_BREAK = re.compile(r"[,;—]| - |\b(?:but|so|because)\b|\band (?=I|we)")
# "The task 'oil the gate'" is named by its quotation; "wrote to Dana about 'the gate'" is not.
_TITLE = re.compile(rf"(?:(?:the|my) )?(?:task )?{phrases.QUOTED.pattern}")
# The "her" of "Dana booked her flight".
_OF_ANOTHER = re.compile(r"\w (?:\w+ed|paid|sent|bought|got|did|took|wrote) (?:his|her|their) \w")
_OF_THE_USER = re.compile(r"\b(?:I|[Ww]e|[Uu]ser)\b")


class _Claim(NamedTuple):
    outcome: Outcome
    phrase: str
    merely_finished: bool = False


class _News(NamedTuple):
    """All that one memory says is done or dropped."""

    speaker: str | None
    reports: tuple[tuple[_Claim, Task], ...]
    terms: frozenset[str]
    says_done: bool
    """It calls some unnamed "it" done, so what it strikes off a list was not given up."""


def outcome(plan: str, later: str) -> Outcome | None:
    """Whether a later memory shows this to-do line done or dropped."""
    news, (owner, planned) = _read_news(later), read_plan(plan)
    if news.terms.isdisjoint(planned.terms) or not _speaks_for(owner, news.speaker, later):
        return None
    found = {claim.outcome for claim, told in news.reports if _settles(claim, told, planned)}
    if not found:
        return None
    return "done" if "done" in found or news.says_done else "dropped"


def _speaks_for(owner: str | None, speaker: str | None, later: str) -> bool:
    """Whether the memory can be about this owner's plan. Without an owner, the plan is the user's."""
    if owner is None:
        return bool(_OF_THE_USER.search(later) or not _OF_ANOTHER.search(later))
    if speaker:
        return speaker == owner
    return owner.split()[0] in later or not (_OF_THE_USER.search(later) or _OF_ANOTHER.search(later))


def _settles(claim: _Claim, told: Task, planned: Task) -> bool:
    if not same_thing(planned, told):
        return False
    if told.verb is None or told.verb == "do":
        return not (claim.merely_finished and planned.verb in _HANDING_OVER)
    if planned.verb in _GETTING_THROUGH and (told.verb in _HANDING_OVER or stem(told.verb) in planned.thing):
        return True  # "finish the migration" and "migrated"
    # "Board meeting" reads as an order to board, so either verb may turn out to be part of the other's thing.
    attended = planned.verb is not None and stem(planned.verb) in told.thing and same_verb(told.verb, None)
    return attended or stem(told.verb) in planned.thing[:1] or same_verb(planned.verb, told.verb)


@lru_cache(maxsize=4096)
def _read_news(text: str) -> _News:
    speaker, said = split_speaker(expand(text))
    antecedent = phrases.ONCE_PLANNED.search(said) or phrases.QUOTED.search(said)
    reports, says_done = [], False
    for whole in sentences(said):
        sentence = drop_lead_in(whole[: phrases.LONGEST_SENTENCE]).rstrip(" .!?")
        # Of all questions, only "could you take it off my list?" settles anything.
        for claim in _struck_off(sentence) if is_question(whole) else _claims(sentence):
            task = _task_in(claim.phrase)
            if task.thing or task.verb not in (None, "do"):
                reports.append((claim, task))
                continue
            says_done |= claim.outcome == "done"
            if antecedent:
                reports.append((claim, _task_in(antecedent["task"].partition(". ")[0])))
    return _News(speaker, tuple(reports), frozenset().union(*(task.terms for _, task in reports)), says_done)


def _task_in(phrase: str) -> Task:
    title = _TITLE.match(phrase)
    return read_task(title["task"] if title else first_clause(phrase))


def _claims(sentence: str) -> Iterator[_Claim]:
    if phrases.LONG_AGO.search(sentence):
        return
    yield from _struck_off(sentence)
    for found in phrases.GIVEN_UP.finditer(sentence):
        if not phrases.DENIED.search(_clause_before(found.start(), sentence)):
            yield _Claim("dropped", found["task"])
    for found in (*phrases.FINISHED.finditer(sentence), *phrases.ACHIEVED.finditer(sentence)):
        if _is_fact(found.start(), sentence):
            yield _Claim("done", found["task"], merely_finished=found.re is phrases.FINISHED)
    for found in (found for pattern in _STATES for found in pattern.finditer(sentence)):
        if _is_fact(found.start("state"), sentence):
            yield from _in_state(found["task"], found["state"].lower())
    for found in phrases.DEED.finditer(sentence):
        verb = found["verb"].lower()
        # With no subject, "Set up the printer" is an order.
        is_told = _is_deed(verb) or (verb in _SAME_IN_THE_PAST and found["subject"])
        if is_told and _is_fact(found.start("verb"), sentence):
            yield _Claim("done", found["task"])


def _struck_off(sentence: str) -> Iterator[_Claim]:
    for found in phrases.STRUCK_OFF.finditer(sentence):
        if not phrases.DENIED.search(_clause_before(found.start(), sentence)):
            yield _Claim("done" if found["ticked"] else "dropped", found["task"])


def _in_state(thing: str, state: str) -> Iterator[_Claim]:
    """An order that "was cancelled" drops a plan to collect it, and carries out a plan to cancel it."""
    if state in _OVER:
        yield _Claim("done", thing, merely_finished=state.startswith(("finish", "complet")))
    elif state in _OFF:
        yield _Claim("dropped", thing)
    if _is_deed(state) or state in _SAME_IN_THE_PAST:
        yield _Claim("done", f"{state} {thing}")


def _is_deed(verb: str) -> bool:
    """Whether it is an action in the past. The dictionary lacks the newest verbs, such as "rebased"."""
    if verb in AUXILIARIES:
        return verb in ("did", "had")
    return is_past(verb) or (verb.endswith("ed") and not is_known(verb))


def _clause_before(position: int, sentence: str) -> str:
    return _CLAUSE_BREAK.split(sentence[:position])[-1]


def _is_fact(position: int, sentence: str) -> bool:
    return not phrases.UNREAL.search(_clause_before(position, sentence))
