"""Finding the plans that a memory states: tasks, promises and appointments still to come.

Every pattern here reads one sentence, with its contractions spelled out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from automem_core.text.cues import ERRAND_VERBS
from automem_core.text.grammar import AUXILIARIES, drop_lead_in, expand, is_question, sentences, split_speaker
from automem_core.text.lexicon import any_of, is_base_verb, is_gerund, is_known, is_noun, is_past, lemma, word_set
from automem_core.text.periods import due_in, undated
from automem_dagster.reasoner.local.plans_concerns import voices_concern
from automem_dagster.reasoner.local.plans_outcomes import outcome
from automem_dagster.reasoner.local.plans_tasks import ADVERBS, DETERMINERS, LIST, first_clause, read_task, same_plan

__all__ = ["Plan", "outcome", "plans_in", "same_plan", "voices_concern"]

# A to-do line is read at a glance; its memory holds the rest.
_MOST_WORDS = 16


@dataclass(frozen=True)
class Plan:
    text: str
    """A to-do line, led by its owner where that is a named person: "Dana: renew the passport"."""
    due: date | None


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# Who has the plan. A subject must open a clause: "the tools I need to build it" states none.
_LINKS = (
    "and, so, but, that, because, since, then, now, also, me, like, think, know, guess, remember(?:ed)?, reali[sz]ed?"
)
_CLAUSE_START = rf"(?:^|[,;:(—–-] ?|{any_of(_LINKS)} )"
_WHEN = r"(?:(?:to|this |next |on |by |later)[\w ]{0,15}? )?"
_NAME = r"(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)"
_SUBJECT = rf"(?:{_CLAUSE_START}{_WHEN}(?:the )?(?P<who>i|we|user|{_NAME}) |^){ADVERBS}"
_BE = rf"(?:(?:am|are|is) {ADVERBS})"

# These state a plan outright.
_FIRM = _pattern(
    rf"{_SUBJECT}(?:(?:will |do )?needs? to|(?<=\w )(?:ha(?:ve|s) {ADVERBS}(?:got |yet )?to|must)|(?:plans?|intends?) to"
    rf"|{_BE}?planning (?:to|on)|{_BE}(?:supposed|due|scheduled) to|ha(?:ve|s) been meaning to|keeps? forgetting to"
    r"|promised(?: \w+)? to) "
)
# These also predict, encourage and muse, so they count only with a date or a plain errand.
_LOOSE = _pattern(
    rf"{_SUBJECT}(?:will(?: have to| be(?= \w+ing))?|{_BE}?going to|have to|(?<=\w )(?:should|ought to)) "
)
_UNDONE = _pattern(rf"{_SUBJECT}(?<=still )ha(?:ve|s) not ")
_ARRANGED = any_of(
    """flying, driving, going(?! to be), heading, leaving, moving, travell?ing, meeting, seeing, visiting, attending,
    hosting, having, taking, giving, presenting, starting, launching, picking"""
)
_UNDER_WAY = _pattern(rf"{_SUBJECT}{_BE}(?={_ARRANGED})")
_REMINDER = _pattern(r"\bremind (?:me|us) to |^(?:please )?(?:remember|do not (?:let me )?forget) to ")
_LABELS = "to-?dos?, to do, fixme, next steps?, action items?, reminder, follow[- ]up, note to self, task"
_LABEL = _pattern(rf"^\W*{any_of(_LABELS)}(?:\(\w+\))?\**:\** ?|^(?-i:TODO) |^[-*] \[ \] |\bnext step is to ")
_LISTED = _pattern(rf"\b(?:add|put)(?:ed|ing)? (?P<item>.+?) (?:to|on|onto) {LIST}")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)]) (?!\[)")

_OCCASION = any_of(
    """appointment, meeting, session, interview, call, exam, test, class, lesson, flight, trip, deadline, dinner, lunch,
    party, wedding, birthday, conference, workshop, presentation, review, demo, check-?up, surgery, concert, show, game,
    match, tournament, competition, event, visit, dentist, doctor"""
)
_HAS_APPOINTMENT = _pattern(rf"{_SUBJECT}ha(?:ve|s) (?:got )?(?=(?:an?|my|our|the|his|her) )")
_SCHEDULED = _pattern(
    rf"(?:^|[,;] )(?P<what>[^,;]+?) (?:is|are|has been|was|got) {ADVERBS}"
    rf"(?:(?:re)?scheduled|moved|postponed|pushed|set for|planned|booked for|due|coming up)\b"
)
_FALLS_ON = _pattern(rf"^(?P<what>[^,;]*?{_OCCASION}[^,;]*?) (?:is )?(?=on |at \d|in |this |next |tomorrow)")

# Before a plan, these take it back. A condition reaches past a comma; a doubt does not.
_SUPPOSING = _pattern(
    rf"{any_of('if, unless, when, whenever, suppose')}(?:(?! but | so )[^;—])*$"
    rf"|{any_of('maybe, perhaps, might, would, wish, whether, not(?! $)')}(?:(?! but | so )[^,;—])*$"
)
_NO_COMMITMENT = _pattern(
    any_of(
        r"""always, never, whenever, every(?! other)(?= \w), every other, each (?:time|day|week|month), regularly,
        per (?:day|week|month|year), (?<!in )(?<!for )(?<!within )a (?:day|week|month|year)(?! from),
        (?:daily|weekly|monthly)(?! \w), more often, from now on, going forward, some ?day, one day, maybe, unless,
        (?<!check )(?<!see )(?<!ask )(?<!out )if"""
    )
)
# Steps on the way to the real verb: "remember to call", "make sure I pack".
_PREAMBLE = _pattern(
    rf"^(?:{ADVERBS}(?:remember to|(?:make|be) sure (?:to|(?:that )?(?:i|we))|try (?:to|and)|go and|get a?round to) )*"
    + ADVERBS
)
_AFTERTHOUGHT = _pattern(
    r"(?: (?:(?:very|really|pretty) )?(?:soon|later(?: on)?|asap|some ?time|at some point|eventually|too|as well|now"
    r"|though|yet|first|coming up|(?:re)?scheduled|planned|lined up|for|on|by))+$"
)
_AND = re.compile(r",? and (?:then |also )?|, (?:then )?")

# A stance or a state has no day on which it is done.
_NOT_DOINGS = word_set(
    """be have keep stay continue remain feel think believe hope love like enjoy miss cherish savor savour remember
    forget admit say confess agree know understand see let need want focus trust appreciate accept live hear stop use
    avoid ensure not never no"""
)
# Doings plain enough to be meant even in a loose "I'll ...".
_ERRANDS = ERRAND_VERBS - word_set("take walk read check") | word_set("apply register deploy migrate merge install")
# What a note of a few words can order and not be a rule.
_CHORES = word_set("buy call phone email pay book renew cancel collect")
# "I need to change the title. Please make it shorter" is said to whoever does the editing, there and then.
_EDITING = any_of(
    "add, remove, delete, update, change, revise, revert, include, replace, increase, reduce, adjust, set"
)
_EDIT = _pattern(rf"(?:please )?{_EDITING}")
_DICTATION = _pattern(r" [\"']\w| to include| to [$€£]|from (?:the|my) calendar")
_REQUEST = _pattern(rf"\b(?:please|(?:can|could) you|let us) (?:also )?(?:{_EDITING}|make)")
_STRANDED = _pattern(r" (?:for|to|with|about)$")


def plans_in(text: str, said_at: datetime) -> list[Plan]:
    """The plans that a memory states, in order, each with its due date where it names one."""
    speaker, said = split_speaker(expand(text))
    plans: list[Plan] = []
    for sentence in _with_labels(sentences(said)):
        for who, line, due in _stated(sentence, said_at, alone=sentence == said.strip()):
            if _EDIT.match(line) and not due and (_DICTATION.search(line) or _is_request(said)):
                continue
            owner = who if _is_name(who) else speaker if _is_name(speaker) else None
            plan = Plan(f"{owner}: {line}" if owner else line[0].upper() + line[1:], due)
            if not any(same_plan(plan.text, earlier.text) for earlier in plans):
                plans.append(plan)
    return plans


def _is_request(said: str) -> bool:
    return bool(_REQUEST.search(said) and not _LISTED.search(said))


def _with_labels(lines: list[str]) -> Iterator[str]:
    """The sentences, where each item under a heading such as "Next steps:" gets a label of its own."""
    under_heading = False
    for line in lines:
        if _LABEL.fullmatch(line):
            under_heading = True
        elif under_heading and (bullet := _BULLET.match(f"{line} ")):
            # A number's full stop may have cut it from its item.
            yield f"TODO: {line[bullet.end() :]}"
        else:
            under_heading = False
            yield " ".join(drop_lead_in(line).split())


_Found = tuple[str | None, str, date | None]


def _stated(sentence: str, said_at: datetime, alone: bool) -> Iterator[_Found]:
    if is_question(sentence) and not (_REMINDER.search(sentence) or _LISTED.search(sentence)):
        return
    sentence = sentence.rstrip(" .!?")
    yield from list(_tasks(sentence, said_at, alone)) or _appointments(sentence, said_at)


def _tasks(sentence: str, said_at: datetime, alone: bool) -> Iterator[_Found]:
    if label := _LABEL.search(sentence):
        rest = sentence[label.end() :]
        if not (_FIRM.match(rest) or _REMINDER.match(rest)):
            yield from _listed(rest, due_in(rest, said_at), said_at)
            return
    if listed := _LISTED.search(sentence):
        yield from _listed(listed["item"].strip("\"'"), due_in(sentence, said_at), said_at)
        return
    for opener in (_REMINDER, _FIRM, _UNDONE, _LOOSE, _UNDER_WAY):
        for found in opener.finditer(sentence):
            who, lead = found.groupdict().get("who"), sentence[: found.end()]
            if opener is not _REMINDER and _SUPPOSING.search(lead):
                continue
            for action in _actions(sentence[found.end() :]):
                due = due_in(first_clause(sentence[found.end() :]), said_at)
                due = due_in(action, said_at) or due or due_in(lead, said_at)
                line = _line(_as_order(action), said_at)
                if _NO_COMMITMENT.search(action) or _STRANDED.search(action):
                    continue
                if _is_doing(line) and _is_meant(opener, found, line, due):
                    yield who, line, due
    yield from _errand(sentence, said_at, alone)


def _is_meant(opener: re.Pattern[str], found: re.Match[str], line: str, due: date | None) -> bool:
    who = found.groupdict().get("who")
    if _is_name(who) and not _is_person(who or "") and "plan" not in found[0] and not due:
        return False  # "Handlers must validate input"
    if opener is _UNDER_WAY:
        return due is not None and _is_ahead(found.string[found.end() :])
    if opener in (_LOOSE, _UNDONE) or (_is_name(who) and "must" in found[0]):
        return bool(due or line.split()[0] in _ERRANDS) and bool(read_task(line).thing)
    # "Sort it out" means nothing on a list, where "exercise" does.
    return bool(read_task(line).thing) or (" " not in line and line not in ("go", "try", "do"))


def _is_ahead(action: str) -> bool:
    """Whether "I am flying ..." is of a time to come. With "today" or "this week" it may be happening already."""
    return not re.search(r"\b(?:today|this (?:morning|week|month|year))\b", action)


def _listed(item: str, due: date | None, said_at: datetime) -> Iterator[_Found]:
    """An entry on a list is a plan whatever its grammar: "milk", "tests for the parser"."""
    for action in _actions(item):
        line = _line(action, said_at)
        if read_task(line).terms and not re.match(r"(?i)always|never", line):
            yield None, line, due_in(action, said_at) or due


def _errand(sentence: str, said_at: datetime, alone: bool) -> Iterator[_Found]:
    """A bare order. Most are rules or advice, so it takes a date, or a note that holds nothing else."""
    words = sentence.lower().split()
    if len(words) < 2 or _NO_COMMITMENT.search(sentence) or not AUXILIARIES.isdisjoint(words):
        return
    due = due_in(first_clause(sentence), said_at) if words[0] in ERRAND_VERBS else None
    jotted = alone and words[0] in _CHORES and len(words) <= 8 and all(word.isalpha() for word in words)
    if (due or jotted or words[:3] == ["follow", "up", "with"]) and words[1] not in ("me", "us", "care"):
        yield from _listed(sentence, due_in(sentence, said_at), said_at)


def _appointments(sentence: str, said_at: datetime) -> Iterator[_Found]:
    if _NO_COMMITMENT.search(sentence) or due_in(sentence, said_at) is None:
        return
    who = None
    if found := _HAS_APPOINTMENT.search(sentence):
        who, when = found["who"], first_clause(sentence[found.end() :])
        what = re.split(" that | (?:re)?scheduled | coming up ", when)[0]
    elif found := _SCHEDULED.search(sentence) or _FALLS_ON.search(sentence):
        what, when = found["what"], first_clause(sentence[found.end() :])
    else:
        return
    due, line = due_in(when, said_at), _line(what, said_at)
    words = line.lower().split()
    is_clause = any(word in AUXILIARIES or word in ("i", "we", "you", "please") for word in words) or any(
        map(is_past, words[:1])
    )
    passing = due == said_at.date() and not re.search(_OCCASION, line, re.IGNORECASE)  # "I have a cold today"
    if due and read_task(line).terms and not (is_clause or passing or _SUPPOSING.search(sentence[: found.end()])):
        yield who, line, due


def _actions(rest: str) -> list[str]:
    """The actions that follow an opener: "call the vet and pay the rent" is two, "buy salt and pepper" one."""
    rest = _PREAMBLE.sub("", rest, count=1)
    for joint in _AND.finditer(rest):
        first, others = rest[: joint.start()], rest[joint.end() :]
        verb, following, *_ = [*others.split(), "", ""]
        if first_clause(first) != first:
            break
        if " " in first and is_base_verb(verb) and (following in DETERMINERS or verb in _CHORES or not is_noun(verb)):
            return [first, *_actions(others)] if verb not in AUXILIARIES else [first]
    return [first_clause(rest)]


def _as_order(action: str) -> str:
    verb, space, rest = action.partition(" ")
    return (lemma(verb) if is_gerund(verb) or is_past(verb) else verb) + space + rest


def _line(action: str, said_at: datetime) -> str:
    words = _AFTERTHOUGHT.sub("", undated(action, said_at).strip(' ,.:"')).split()
    return " ".join(words[:_MOST_WORDS]) + ("…" if len(words) > _MOST_WORDS else "")


def _is_doing(line: str) -> bool:
    """Whether it opens with a verb of action. The dictionary lacks the newest ones, such as "refactor"."""
    verb, following, *_ = [*line.split(), "", ""]
    is_verb = is_base_verb(verb) or verb in _ERRANDS or following in DETERMINERS or not is_known(verb)
    is_action = verb.islower() and verb not in _NOT_DOINGS and verb not in DETERMINERS
    return is_verb and is_action and not re.search(f"(?:from|off) {LIST}", line)


def _is_name(who: str | None) -> bool:
    return who is not None and who.lower() not in ("i", "we", "user")


def _is_person(name: str) -> bool:
    """A capital that opens a sentence proves nothing, so a name is a word that the dictionary lacks."""
    return not any(is_known(word) or word in ("it", "he", "she", "they", "you") for word in name.lower().split())
