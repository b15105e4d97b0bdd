"""What a to-do line asks for, and whether two wordings ask for the same."""

import re
from dataclasses import dataclass
from functools import lru_cache

from automem_core.text.grammar import CALENDAR_WORDS, FILLERS, NUMBER_WORDS, PREPOSITIONS, Token, split_speaker, tokens
from automem_core.text.keywords import FUNCTION_WORDS, stem
from automem_core.text.lexicon import is_adjective, is_adverb, is_base_verb, is_known, is_noun, is_verb, lemma, word_set

DETERMINERS = word_set("a an the my our your his her their some this that these those all")

_CLAUSE_END = re.compile(
    r"""[;:!?]\s | \s[-–]\s | — | \s\( | \s\[
    | ,?\s(?:but|because|since(?=\s(?:I|we|it))|so|although|though|which|while)\s
    | ,?\s(?:and|as)\s(?:I|we|it|that|he|she|they|you)\b
    | ,\s(?!(?:[\w-]+\s?){1,3}(?:,|\sand\s)|and\s(?:[\w-]+\s?){1,3}$|\d{4})  # a comma, unless in a list or a date
    """,
    re.VERBOSE,
)
_CLOCK_TIME = re.compile(r"\bat \d\d?(?::\d\d)? ?(?:[ap]m)?\b", re.IGNORECASE)

PARTICLES = word_set("up out off back down over")
# They say when or how much, and never which task.
_INCIDENTAL = (
    FUNCTION_WORDS
    | FILLERS
    | CALENDAR_WORDS
    | DETERMINERS
    | PARTICLES
    | word_set(
        """already finally again anymore earlier later early soon now ago last next morning afternoon evening night
        day days week weeks month minute minutes hour hours myself ourselves one ones thing things stuff something
        anything everything more few couple well after yet"""
    )
)
# After another noun these add nothing: a training session is training.
_LIGHT_NOUNS = word_set("session appointment meeting task ticket item")
# Verbs that get the same task done. A verb may stand in several rows.
_ALIKE = [
    word_set(row)
    for row in (
        "buy purchase order get pick grab",
        "book reserve schedule arrange make",
        "call phone ring talk speak contact",
        "email mail send write message text contact",
        "send submit file post deliver hand",
        "write draft prepare create make",
        "fix repair mend resolve solve debug patch",
        "review read check",
        "clean tidy organize organise declutter",
        "pay settle",
        "get have",
        "update upgrade bump",
        "set configure install",
        "deploy release ship publish launch",
        "remove delete drop",
        "collect pick fetch get",
        "go attend visit see meet have",
    )
]


@dataclass(frozen=True)
class Task:
    """In stems: "book" (verb) "the cheap flight" (thing) "to Oslo" (a detail)."""

    verb: str | None
    """None for an appointment, or for a task named by its thing alone."""
    thing: tuple[str, ...]
    heads: frozenset[str]
    """The last noun of the thing, or of each thing in a list."""
    details: frozenset[tuple[str, str]]
    """Each further word, with the preposition that it follows."""
    marks: frozenset[str]
    """Names and numbers."""
    terms: frozenset[str]
    """All of the above."""


def first_clause(text: str) -> str:
    return _CLAUSE_END.split(text, maxsplit=1)[0]


@lru_cache(maxsize=8192)
def read_task(phrase: str) -> Task:
    """A phrase that opens with its verb, in any form, or else with its thing."""
    words = [token for token in tokens(_CLOCK_TIME.sub("", phrase)) if token.is_word or token.word == ","]
    verb = _verb(words)
    thing: list[str] = []
    heads, details, marks, preposition = set(), set(), set(), None
    for position, token in enumerate(words[bool(verb) :], bool(verb)):
        if token.word == "to" and thing and _states_purpose(words[position + 1 :]):
            break
        if token.word in (",", "and"):
            heads.update(thing[-1:])
        elif token.word in PREPOSITIONS or token.word in ("that", "i", "we"):
            preposition = token.word if thing else None
        elif token.word not in _INCIDENTAL and not _is_manner(token.word):
            term = _term(token)
            if token.is_number or (position and token.text != token.word):
                marks.add(term)
            if preposition:
                details.add((preposition, term))
            elif not (thing and token.lemma in _LIGHT_NOUNS):
                thing.append(term)
    terms = {*thing, *(term for _, term in details), *([stem(verb)] if verb else [])}
    return Task(
        verb, tuple(thing), frozenset({*heads, *thing[-1:]}), frozenset(details), frozenset(marks), frozenset(terms)
    )


def _verb(words: list[Token]) -> str | None:
    if not words or (words[0].word in _INCIDENTAL and words[0].lemma not in ("have", "do", "back")):
        return None
    first = words[0].word
    if first.endswith("up") and is_base_verb(first[:-2]):
        return first[:-2]  # "setup" for "set up"
    if is_verb(first):
        return None if first.endswith("s") and first != lemma(first) else lemma(first)
    takes_object = len(words) > 1 and (words[1].word in DETERMINERS or not is_known(first))
    return stem(first) if takes_object and first.isalpha() else None


def _states_purpose(after_to: list[Token]) -> bool:
    """Whether "to" opens "to save money" rather than "to work"."""
    if len(after_to) < 2 or not is_base_verb(after_to[0].text):
        return False
    return not is_noun(after_to[0].word) or after_to[1].word in DETERMINERS


def _is_manner(word: str) -> bool:
    return word.endswith("ly") and is_adverb(word) and not is_adjective(word)


def _term(token: Token) -> str:
    return NUMBER_WORDS.get(token.word) or stem(token.lemma)


def same_verb(a: str | None, b: str | None) -> bool:
    """An appointment, which has no verb, is something to attend."""
    a, b = a or "attend", b or "attend"
    return stem(a) == stem(b) or any(a in row and b in row for row in _ALIKE)


def same_thing(a: Task, b: Task) -> bool:
    """Whether `b` covers what `a` is about. Either may describe it in fewer words, but neither in conflicting ones."""
    if not (a.thing and b.thing):
        return a.verb is not None and a.verb == b.verb and all(map(str.isdigit, a.thing + b.thing))
    if not a.heads <= b.terms or b.heads.isdisjoint(a.terms):
        return False
    only_a, only_b = a.terms - b.terms, b.terms - a.terms
    if only_a & a.marks and only_b & b.marks:
        return False  # Oslo and Rome
    if only_a.intersection(a.thing) and only_b.intersection(b.thing):
        return False  # the gas bill and the water bill
    return not any(
        _after(preposition, a) <= only_a and _after(preposition, b) <= only_b  # for the cat and for the dog
        for preposition in {p for p, _ in a.details} & {p for p, _ in b.details}
    )


def _after(preposition: str, task: Task) -> set[str]:
    return {term for before, term in task.details if before == preposition}


@lru_cache(maxsize=4096)
def read_plan(text: str) -> tuple[str | None, Task]:
    """The owner of a to-do line, if it names one, and its task."""
    owner, line = split_speaker(text)
    return owner, read_task(line)


def same_plan(a: str, b: str) -> bool:
    """Whether two to-do lines are one task, said again."""
    (owner_a, task_a), (owner_b, task_b) = read_plan(a), read_plan(b)
    if owner_a != owner_b:
        return False
    alike = same_verb(task_a.verb, task_b.verb) and same_thing(task_a, task_b) and same_thing(task_b, task_a)
    return alike or task_a.terms == task_b.terms
