"""Finding the plans that a memory states: tasks, promises and appointments still to come."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from automem_core.text.cues import ERRAND_VERBS
from automem_core.text.grammar import AUXILIARIES, drop_lead_in, expand, is_question, sentences, split_speaker
from automem_core.text.lexicon import is_base_verb, is_gerund, is_known, is_noun, is_past, lemma, word_set
from automem_core.text.periods import due_in, undated
from automem_dagster.reasoner.local.plans import phrases
from automem_dagster.reasoner.local.plans.concerns import voices_concern
from automem_dagster.reasoner.local.plans.outcomes import outcome
from automem_dagster.reasoner.local.plans.tasks import DETERMINERS, PARTICLES, first_clause, read_task, same_plan

__all__ = ["Plan", "outcome", "plans_in", "same_plan", "voices_concern"]

# A to-do line is read at a glance; its memory holds the rest.
_MOST_WORDS = 16
# "Buy stamps" is a jotted errand; an order longer than this is more likely advice.
_JOTTED_WORDS = 8

# A stance or a state has no day on which it is done.
_NOT_DOINGS = word_set(
    """be have keep stay continue remain feel think believe hope love like enjoy miss cherish savor savour remember
    forget admit say confess agree know understand let need want focus trust appreciate accept live hear stop use
    avoid ensure not never no"""
)
# Doings plain enough to be meant even in a loose "I'll ...".
_ERRANDS = ERRAND_VERBS - word_set("take walk read check") | word_set("apply register deploy migrate merge install")
# What a bare note can order and not be a rule.
_CHORES = word_set("buy call phone email pay book renew cancel collect")
# An appointment's name holds none of these; a clause about something else does.
_CLAUSE_WORDS = AUXILIARIES | word_set("i we you it that please")

_NUMBERED = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
_BULLET = re.compile(r"[-*•] (?!\[)")
_AND = re.compile(r",? and (?:then |also )?|, (?:then )?")
_END_OF_NAME = re.compile(" that | (?:re)?scheduled | coming up ")


@dataclass(frozen=True)
class Plan:
    text: str
    """A to-do line, led by its owner where that is a named person: "Dana: renew the passport"."""
    due: date | None


class _Stated(NamedTuple):
    line: str
    due: date | None
    who: str | None = None


def plans_in(text: str, said_at: datetime) -> list[Plan]:
    """The plans that a memory states, in order, each with its due date where it names one."""
    speaker, said = split_speaker(_NUMBERED.sub("- ", expand(text)))
    statements = list(_statements(said))
    plans: list[Plan] = []
    for sentence in statements:
        found = _tasks(sentence, said_at) or _errand(sentence, said_at, alone=len(statements) == 1)
        for line, due, who in found or _appointment(sentence, said_at):
            owner = _name(who) or _name(speaker)
            plan = Plan(f"{owner}: {line}" if owner else line[0].upper() + line[1:], due)
            if not _is_edit(line, due, said) and not any(same_plan(plan.text, other.text) for other in plans):
                plans.append(plan)
    return plans


def _statements(said: str) -> Iterator[str]:
    """The sentences that tell rather than ask. Each item under a heading such as "Next steps:" gets its own label."""
    under_heading = False
    for whole in sentences(said):
        sentence = " ".join(drop_lead_in(whole[: phrases.LONGEST_SENTENCE]).split()).rstrip(" .!?")
        if under_heading and (bullet := _BULLET.match(sentence)):
            yield f"TODO: {sentence[bullet.end() :]}"
            continue
        under_heading = bool(phrases.LABEL.fullmatch(sentence))
        if not is_question(whole) or phrases.REMINDER.search(sentence) or phrases.ADDED_TO_LIST.search(sentence):
            yield sentence


def _tasks(sentence: str, said_at: datetime) -> list[_Stated]:
    if label := phrases.LABEL.search(sentence):
        item = sentence[label.end() :]
        return _announced(item, said_at) or _listed(item, due_in(item, said_at), said_at)
    if added := phrases.ADDED_TO_LIST.search(sentence):
        return _listed(added["item"].strip("\"'"), due_in(sentence, said_at), said_at)
    if phrases.STRUCK_OFF.search(sentence):
        return []
    return _announced(sentence, said_at) or _passive(sentence, said_at)


def _announced(sentence: str, said_at: datetime) -> list[_Stated]:
    """The tasks after openers such as "I need to". Where two openers start at one word, the firmer has it."""
    openers: dict[int, re.Match[str]] = {}
    for pattern in (phrases.REMINDER, phrases.FIRM, phrases.LOOSE, phrases.DATED, phrases.ARRANGED):
        for opener in pattern.finditer(sentence):
            openers.setdefault(opener.start(), opener)
    return [task for _, opener in sorted(openers.items()) for task in _opened_by(opener, said_at)]


def _opened_by(opener: re.Match[str], said_at: datetime) -> Iterator[_Stated]:
    lead, rest = opener.string[: opener.end()], opener.string[opener.end() :]
    if opener.re is not phrases.REMINDER and (phrases.SUPPOSING.search(lead) or phrases.STANDING.search(opener[0])):
        return
    shared_due = due_in(first_clause(rest), said_at) or due_in(lead, said_at)
    for action in _actions(rest):
        line, due = _line(_as_order(action), said_at), due_in(action, said_at) or shared_due
        task = _Stated(line, due, opener.groupdict().get("who"))
        if _is_definite(action) and not phrases.VAGUE.search(action) and _is_doing(line) and _is_meant(task, opener):
            yield task


def _is_meant(task: _Stated, opener: re.Match[str]) -> bool:
    """Whether this opener, with this subject, commits anyone to the task."""
    is_firm = opener.re in (phrases.FIRM, phrases.REMINDER)
    if (name := _name(task.who)) and not _can_plan(name, opener[0], task):
        return False
    if not read_task(task.line).thing:
        # "Sort it out" means nothing on a list, where "exercise" does.
        return is_firm and task.due is not None and " " not in task.line
    if opener.re is phrases.DATED or task.line.startswith("be "):
        return task.due is not None
    if opener.re is phrases.ARRANGED:
        return task.due is not None and not phrases.UNDER_WAY.search(opener.string)
    return is_firm or task.due is not None or task.line.split()[0] in _ERRANDS


def _can_plan(subject: str, opener: str, task: _Stated) -> bool:
    """Whether a capitalised subject is a person, unlike those of "Handlers must validate" and "Prices will rise"."""
    if re.search("plan|intend|promise", opener):
        return True
    if any(map(is_known, subject.lower().split())):
        # "Mark" and "Jack" are in the dictionary too, so it takes some other sign.
        is_personal = task.due or "going to" in opener or re.search(" h(?:is|er) ", task.line)
        return bool(is_personal) and not subject.endswith("s")
    return task.due is not None or not re.search("must|should", opener)


def _passive(sentence: str, said_at: datetime) -> list[_Stated]:
    found = phrases.PASSIVE.match(sentence)
    if not (found and is_past(found["verb"]) and _is_definite(sentence)):
        return []
    thing, rest = found["thing"], first_clause(found["rest"])
    if _first_two(thing)[0].lower() in DETERMINERS:
        thing = thing[0].lower() + thing[1:]
    due = due_in(rest, said_at)
    return [_Stated(_line(f"{lemma(found['verb'])} {thing}{rest}", said_at), due)] if due else []


def _listed(item: str, due: date | None, said_at: datetime) -> list[_Stated]:
    """An entry on a list is a plan whatever its grammar: "milk", "tests for the parser"."""
    entries = (_Stated(_line(action, said_at), due_in(action, said_at) or due) for action in _actions(item))
    return [entry for entry in entries if read_task(entry.line).terms and not phrases.RULE.match(entry.line)]


def _errand(sentence: str, said_at: datetime, alone: bool) -> list[_Stated]:
    """A bare order. Most are rules or advice, so it takes a date, or a note that holds nothing else."""
    words = sentence.lower().split()
    if len(words) < 2 or words[1] in ("me", "us", "care") or not AUXILIARIES.isdisjoint(words):
        return []
    dated = words[0] in ERRAND_VERBS and due_in(first_clause(sentence), said_at)
    jotted = alone and words[0] in _CHORES and len(words) <= _JOTTED_WORDS and all(map(str.isalpha, words))
    if (dated or jotted or words[:3] == ["follow", "up", "with"]) and _is_definite(sentence):
        return _listed(sentence, due_in(sentence, said_at), said_at)
    return []


def _appointment(sentence: str, said_at: datetime) -> list[_Stated]:
    if due_in(sentence, said_at) is None or not _is_definite(sentence):
        return []
    found = phrases.HAS_APPOINTMENT.search(sentence) or phrases.SCHEDULED.search(sentence)
    found = found or phrases.FALLS_ON.search(sentence)
    if found is None or phrases.SUPPOSING.search(sentence[: found.end()]):
        return []
    rest, parts = first_clause(sentence[found.end() :]), found.groupdict()
    line, due = _line(parts.get("what") or _END_OF_NAME.split(rest)[0], said_at), due_in(rest, said_at)
    words = line.lower().split()
    if due is None or not read_task(line).terms or is_past(words[0]) or not _CLAUSE_WORDS.isdisjoint(words):
        return []
    is_passing = due == said_at.date() and not phrases.OCCASION.search(line)  # "I have a cold today"
    return [] if is_passing else [_Stated(line, due, parts.get("who"))]


def _actions(rest: str) -> list[str]:
    """The actions that follow an opener: "call the vet and pay the rent" is two, "buy salt and pepper" one."""
    rest = phrases.PREAMBLE.sub("", rest, count=1)
    for joint in _AND.finditer(rest):
        first, others = rest[: joint.start()], rest[joint.end() :]
        verb, following = _first_two(others)
        if first_clause(first) != first:
            break
        cannot_be_noun = following in DETERMINERS | PARTICLES or verb in _CHORES or not is_noun(verb)
        if " " in first and is_base_verb(verb) and cannot_be_noun:
            return [first] if verb in AUXILIARIES else [first, *_actions(others)]
    return [first_clause(rest)]


def _first_two(text: str) -> tuple[str, str]:
    first, second, *_ = [*text.split(), "", ""]
    return first, second


def _as_order(action: str) -> str:
    verb, space, rest = action.partition(" ")
    return (lemma(verb) if is_gerund(verb) or is_past(verb) else verb) + space + rest


def _line(action: str, said_at: datetime) -> str:
    words = phrases.AFTERTHOUGHT.sub("", undated(action, said_at).strip(" ,.:")).split()
    return " ".join(words[:_MOST_WORDS]) + ("…" if len(words) > _MOST_WORDS else "")


def _is_definite(action: str) -> bool:
    return not (phrases.STANDING.search(action) or phrases.UNSURE.search(action))


def _is_doing(line: str) -> bool:
    """Whether it opens with a verb of action. The dictionary lacks the newest ones, such as "refactor"."""
    verb, following = _first_two(line)
    is_verb = is_base_verb(verb) or verb in _ERRANDS or following in DETERMINERS or not is_known(verb)
    is_action = verb not in _NOT_DOINGS or (verb, following) == ("be", "at")
    return is_verb and is_action and verb.islower() and verb not in DETERMINERS


def _is_edit(line: str, due: date | None, said: str) -> bool:
    """Whether it asks the assistant to change something now."""
    if due or not phrases.EDIT.match(line) or phrases.ADDED_TO_LIST.search(said):
        return False
    return bool(phrases.DICTATION.search(line) or phrases.EDIT_REQUEST.search(said))


def _name(who: str | None) -> str | None:
    return None if who is None or who.lower() in ("i", "we", "user") else who
