"""Reading a clause as a claim: who or what, which verb, and the phrases that follow it.

This is a shallow parse of simple clauses. One that it misreads matches nothing, and so closes nothing.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from automem_core.text.grammar import ARTICLES, AUXILIARIES, PREPOSITIONS, PRONOUNS, Token, tokens
from automem_core.text.lexicon import (
    is_base_verb,
    is_gerund,
    is_known,
    is_noun,
    is_past,
    is_third_person,
    is_verb,
    word_set,
)
from automem_dagster.reasoner.local.change import words as known
from automem_dagster.reasoner.local.change.clauses import Clause, Terms, Words, is_empty, read_passage, spelled, terms
from automem_dagster.reasoner.local.change.values import value_of

_DETERMINERS = ARTICLES | word_set("my our your his her their its this these those some any 's")
_WRITER = word_set("i we user")
_BEFORE_VERB = word_set("not never always usually also still only often mostly")
_MODALS = word_set("can will would shall should must")
_PHRASE_OPENERS = PREPOSITIONS | word_set("instead away because when since so which")
# "timeout = 30" and "Editor: vim" are claims without a verb.
_ASSIGNMENT = re.compile(r"(\w[\w .'-]{0,40}?) ?(=|: ) ?(\S+(?: \S+){0,2})")
# In words.
_LONGEST_SUBJECT, _LONGEST_NAME, _LONGEST_PREAMBLE = 8, 3, 4
# Every claim of one memory is compared with every claim of the other.
_MOST_CLAIMS = 16
# The subject of a claim about "it" or "he", where the memory does not say who that is.
UNKNOWN = frozenset({"?"})


class Slot(NamedTuple):
    """Something that a subject has one of at a time, such as a home."""

    name: str
    opener: str
    value: Words


@dataclass(frozen=True)
class Claim:
    subject: Terms
    """Empty for the writer, whether they say "I", "we" or nothing."""
    subject_words: Words
    verb: str
    phrases: Mapping[str, Words]
    """What follows the verb, by preposition. The direct object is under ""."""
    negated: bool
    past: bool
    """Whether it is told as something that happened: "moved", "has moved"."""
    fresh: bool
    """Whether it is marked as a change, by "now", "no longer", "stopped" or the like."""
    passive: bool
    order: bool
    """Whether it is an instruction: "Use tabs"."""
    clause: Clause

    @cached_property
    def said(self) -> Terms:
        """The terms of all that follows the verb."""
        return terms(token for phrase in self.phrases.values() for token in phrase)

    @cached_property
    def slot(self) -> Slot | None:
        if self.verb in ("call", "name") and not self.passive:
            return None
        filled = (
            Slot(known.SLOTS.get((self.verb, opener), ""), opener, value_of(phrase))
            for opener, phrase in self.phrases.items()
        )
        return next((slot for slot in filled if slot.name), None)

    @property
    def has_subject(self) -> bool:
        return self.subject != UNKNOWN

    @property
    def lists_several(self) -> bool:
        return any(token.word in ("and", "or") for phrase in self.phrases.values() for token in phrase)

    @cached_property
    def is_personal(self) -> bool:
        """Whether the subject is, or could be, a person."""
        named = all(token.text.istitle() and not is_known(token.word) for token in self.subject_words[:1])
        head = terms(token for token in self.subject_words[-1:] if token.word not in _WRITER)
        return not head or bool(head & known.PEOPLE) or (named and all(t.text.istitle() for t in self.subject_words))


@lru_cache(maxsize=8192)
def read_claims(text: str) -> tuple[Claim, ...]:
    if (setting := _ASSIGNMENT.fullmatch(text.strip())) and (
        setting[2] == "=" or terms(tokens(setting[1])) & known.ATTRIBUTES
    ):
        text = f"the {setting[1]} is {setting[3]}"
    passage = read_passage(text)
    claims: list[Claim] = []
    for clause in passage.clauses:
        for words in _predicates(clause.words):
            if claim := _claim(words, clause, passage.writer, claims[-1] if claims else None):
                claims.append(claim)
    return tuple(claims[:_MOST_CLAIMS])


def owner_of(words: Words, writer: Terms) -> Terms:
    """Whose taste or goal it is, going by how its clause opens. A clause about no person is the writer's."""
    verb = _find_verb(words)
    subject = words if verb is None else words[:verb]
    if spelled(subject[:1]) in (["he"], ["she"], ["they"], ["you"]):
        return UNKNOWN
    named = subject and subject[0].text.istitle() and not is_empty(subject[0]) and len(subject) <= _LONGEST_NAME
    is_person = terms(subject) & known.PEOPLE or (named and not terms(subject) & known.ATTRIBUTES)
    return _subject(subject, writer) if is_person else writer


def _predicates(words: Words) -> Iterator[Words]:
    """Cut "lives in Oslo and works at Acme" before its second verb."""
    start = 0
    for i, token in enumerate(words[:-2]):
        following = words[i + 1].word
        finite = (
            following in AUXILIARIES or is_past(following) or is_third_person(following) or following in known.USING
        )
        if token.word == "and" and finite and _find_verb(words[start:i]) is not None:
            yield words[start:i]
            start = i + 1
    yield words[start:]


def _find_verb(words: Words) -> int | None:
    """Where the verb group starts."""
    written = [token.word for token in words[: _LONGEST_SUBJECT + 2]]
    for i, word in enumerate(written):
        before, after = written[i - 1] if i else "", written[i + 1 : i + 3]
        if word in AUXILIARIES or word in _BEFORE_VERB or (word == "quit" and before not in _DETERMINERS):
            return i
        if not is_verb(word) or before in _DETERMINERS or before in PREPOSITIONS or (i and words[i].text.istitle()):
            continue
        if before in PRONOUNS or _is_finite(word, before, after):
            return i
    return None


def _is_finite(word: str, before: str, after: list[str]) -> bool:
    """Whether a word that could be a noun or an adjective is the verb here."""
    if after and after[0] in AUXILIARIES:
        return False
    if after[1:] and after[1] in AUXILIARIES and not (after[0] in PRONOUNS or after[0] in ("to", "that")):
        return False  # "shared state is", "build cache is"
    if is_past(word):
        return True
    next_is_verb = bool(after) and (is_past(after[0]) or after[0] in known.USING)
    if is_third_person(word):
        return not next_is_verb
    if not is_base_verb(word):
        return False
    if before:
        return before.endswith("s") and (is_noun(before) or not is_known(before)) and not next_is_verb
    return word in known.USING or word in known.RESETTING or not is_noun(word)


def _claim(words: Words, clause: Clause, writer: Terms, previous: Claim | None) -> Claim | None:
    start = _find_verb(words)
    if start is None:
        return None
    subject_words = _without_preamble(words[:start])
    claim = _predicate(words[start:], clause)
    if claim is None:
        return None
    written = spelled(subject_words)
    continues = not written and previous and previous.clause.sentence == clause.sentence
    refers = written in (["he"], ["she"], ["it"], ["they"]) and previous and _is_third_party(previous)
    if previous and (continues or refers):
        return replace(claim, subject=previous.subject, subject_words=previous.subject_words, order=False)
    order = not written and claim.order
    return replace(claim, subject=_subject(subject_words, writer), subject_words=subject_words, order=order)


def _is_third_party(claim: Claim) -> bool:
    return bool(claim.subject_words) and claim.subject_words[-1].word not in ("i", "we")


def _without_preamble(subject: Words) -> Words:
    """The "we" of "last week we". After more words than that, it opens a clause that claims nothing by itself."""
    is_preamble = spelled(subject[-1:]) in (["i"], ["we"]) and "and" not in spelled(subject)
    if is_preamble and len(subject) > _LONGEST_PREAMBLE:
        return tokens("it")
    return subject[-1:] if is_preamble else subject


def _subject(words: Words, writer: Terms) -> Terms:
    written = spelled(words)
    named = terms(token for token in words if token.word not in _WRITER) - known.INCIDENTAL
    if not written or not _WRITER.isdisjoint(written[-1:]) or written[0] in ("my", "our") or "user" in written[:2]:
        return named | writer
    return named or UNKNOWN


def _predicate(words: Words, clause: Clause) -> Claim | None:
    """Walk the verb group ("has not been using", "stopped using", "decided to use") to its main verb."""
    negated = past = passive = stopped = started = False
    for i, token in enumerate(words):
        word, rest = token.word, spelled(words[i + 1 : i + 4])
        following = next((later for later in rest if later not in _BEFORE_VERB), "")
        if word in _BEFORE_VERB:
            negated |= word in ("not", "never")
        elif word in _MODALS:
            if word in ("will", "would") and not (clause.fresh or started):
                return None
        elif word in ("to", "up"):
            continue
        elif word == "used" and following == "to" and not passive:
            stopped = True
        elif _leads_to_verb(token, known.STOPPING, rest):
            if negated or not (is_past(word) or word == "quit"):
                return None
            stopped = True
        elif _leads_to_verb(token, known.STARTING, rest) and is_past(word):
            started = True
        elif _is_helper(token, following):
            passive = token.lemma in ("be", "get") and not is_gerund(following)
            ongoing = any(map(is_gerund, rest[:2]))
            past |= word in ("was", "were", "did", "had", "got") or (token.lemma == "have" and not ongoing)
        elif is_verb(word):
            happened = past or (is_past(word) and not passive) or word in ("quit", "set")
            return Claim(
                subject=frozenset(),
                subject_words=(),
                verb=token.lemma,
                phrases=_phrases(words[i + 1 :]),
                negated=negated != stopped or following == "no" or (token.lemma == "be" and "not" in rest[:1]),
                past=happened and not (stopped or started) and not (passive and word == "set" and not past),
                fresh=clause.fresh or stopped or (started and "decided" not in spelled(words[:i])),
                passive=passive,
                order=is_base_verb(word) and not (stopped or started or past),
                clause=clause,
            )
        else:
            return None
    return None


def _is_helper(token: Token, following: str) -> bool:
    if token.lemma == "get":
        return following in ("married", "divorced", "promoted", "hired")
    if token.lemma == "be":
        return is_past(following) or is_gerund(following) or following in ("set", "run")
    if token.lemma == "have":
        return is_past(following) or following in ("quit", "set")
    return token.lemma == "do" and is_base_verb(following)


def _leads_to_verb(token: Token, verbs: frozenset[str], rest: list[str]) -> bool:
    if token.lemma not in verbs or not rest:
        return False
    if rest[0] == "to":  # "stopped to eat" is no stop to eating
        return verbs is known.STARTING and len(rest) > 1 and is_base_verb(rest[1])
    return any(map(is_gerund, rest[1:2] if rest[0] == "up" else rest[:1]))


def _phrases(words: Words) -> dict[str, Words]:
    phrases: dict[str, list[Token]] = {}
    opener = ""
    for token in words:
        if token.word == "of" and opener in ("instead", "off", "out"):
            continue
        if token.word in _PHRASE_OPENERS and token.word != "of":
            opener = token.word
            phrases.setdefault(opener, [])
        elif token.word not in ("not", "no"):
            phrases.setdefault(opener, []).append(token)
    return {opener: tuple(phrase) for opener, phrase in phrases.items() if opener not in known.COMMENTARY}
