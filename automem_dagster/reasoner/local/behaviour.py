"""The way of behaving that a Pattern shows, apart from its subject.

Two Patterns with the same axis are alike if their poles agree, and in conflict if not. Only the turns of phrase in the
table count, and only when told of a person: a Pattern that shows none of them has no trait.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from automem_core.text.grammar import AUXILIARIES, FILLERS, Token, clauses, is_question, split_speaker, tokens
from automem_core.text.keywords import FUNCTION_WORDS
from automem_core.text.lexicon import any_of, is_known, is_past, is_third_person, word_set

# One memory is an incident, however clear.
_FEWEST_MEMORIES = 2
# A trait needs this many memories for it to each one against it.
_MAJORITY_OVER_CONTRARY = 3


@dataclass(frozen=True)
class Trait:
    axis: str
    pole: int
    """+1 or -1."""
    statement: str
    """A verb phrase that names no subject matter: "does things early"."""


class _Pole(NamedTuple):
    statement: str
    cues: str
    """Comma-separated phrases, in dictionary forms: "run" stands for "runs" and "ran" too."""


# Up to five words. A counted repeat would put a comma into the lists below.
_GAP = r"(?:\S+ )?" * 5
_DAY = "(?:day|morning|evening|night|week|weekend|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_AXES = {
    "preparation": (
        _Pole(
            "prepares and checks before acting",
            f"""rehearse, checklist, dry run, (?:trial|practice|test) run, (?:double|triple) check, proofread,
            (?:check|test|verify|review|practi[sc]e|research|read|back up|inspect) {_GAP}(?:before|beforehand|first),
            (?:test|verify|check) {_GAP}(?:backup|restore), (?:back up|backup|fallback|contingency|rollback) plan,
            plan ahead, just in case, pack list, cautious, (?:be|very) careful""",
        ),
        _Pole(
            "acts without preparing or checking",
            """wing it, on a whim, unprepared, untested, reckless(?:ly)?, careless(?:ly)?, hope for the best,
            straight (?:to|into) (?:production|prod|main),
            (?:without|no|skip) (?:a |any |the )?(?:check|test|backup|back up|review|read|plan|prepare|preparation)""",
        ),
    ),
    "timing": (
        _Pole(
            "does things early",
            r"""(?:day|week|month|hour|minute) (?:early|ahead), in advance, ahead of (?:time|schedule|the deadline),
            (?:well|long|day|week) before (?:the deadline|it be due), with \S+ (?:\S+ )?to spare,
            (?:arrive|finish|submit|file|book|pay) (?:\S+ )?(?:\S+ )?early""",
        ),
        _Pole(
            "puts things off until late",
            rf"""procrastinate, put (?:\S+ )?off, keep postpone, last (?:minute|moment),
            miss (?:the|a|another) deadline, (?:day|week|month|hour|minute) late,
            (?:arrive|submit|file|pay|hand) {_GAP}late, leave {_GAP}until""",
        ),
    ),
    "routine": (
        _Pole(
            "keeps to a fixed routine",
            rf"""(?:my|his|her|their|the) (?:usual|same) (?:time|route|routine),
            same {_GAP}every {_DAY}, every {_DAY} at, at \S+ (?:\S+ )?every {_DAY}, without fail,
            like clockwork, as (?:usual|always), ritual, (?:stick|keep) to {_GAP}(?:routine|schedule)""",
        ),
        _Pole("keeps to no routine", "no (?:fix|set) (?:time|routine|schedule), at (?:random|odd) (?:time|hour)"),
    ),
    "tracking": (
        _Pole(
            "measures and keeps records",
            rf"""(?:log|track|record|measure|weigh|chart) (?:every|each), (?:log|track|record|note|enter) {_GAP}in
            (?:a|my|his|her|the) (?:\S+ )?(?:spreadsheet|journal|diary|notebook|logbook|ledger),
            keep (?:a|an) (?:\S+ )?(?:log|diary|journal|spreadsheet|tally|record|ledger), write down every""",
        ),
        _Pole(
            "goes by feel, and keeps no records",
            "eyeball(?:s|ed)?, by feel, lose track(?! of time), without (?:measure|track)",
        ),
    ),
    "simplicity": (
        _Pole(
            "chooses the simplest thing that works",
            rf"""(?:choose|pick|prefer|go with|opt for) (?:the |a )?(?:simple|simpler|simplest|plain|minimal),
            keep {_GAP}(?:simple|minimal), simplify, declutter(?:s|ed)?,
            pare (?:down|back), strip (?:down|back), minimalist""",
        ),
        _Pole("makes things more elaborate than they need be", r"over ?(?:engineer|complicate)\w*, gold plate"),
    ),
    "automation": (
        _Pole(
            "automates what repeats",
            rf"""automate, (?:write|build|make) (?:a|an) (?:\S+ )?(?:script|macro|bot) (?:to|that|for),
            (?:set up|put) {_GAP}(?:automatic|autopay|auto pay|cron|stand order|direct debit|on a timer)""",
        ),
        _Pole("does repeated work by hand", "manually, by hand"),
    ),
    "thrift": (
        _Pole(
            "spends as little as possible",
            f"""compare price, shop around, coupon, second ?hand, wait for (?:a|the) sale, haggle, frugal, thrifty,
            (?:buy|choose|pick|book|take|switch to|go with) (?:the |a )?(?:cheap|cheaper|cheapest), to save money,
            (?:cautious|careful) with money, (?:repair|mend|fix) {_GAP}(?:instead of|rather than) (?:buy|replace)""",
        ),
        _Pole(
            "spends freely", r"splurge\w*, impulse (?:buy|purchase), overspen[dt]\w*, blow (?:the|my|his|her) budget"
        ),
    ),
    "company": (
        _Pole(
            "brings others in",
            rf"""pair (?:with|program), team up, second opinion, (?:study|work|train) (?:in a|with a) (?:group|partner),
            ask {_GAP}for (?:help|feedback|advice|a review)""",
        ),
        _Pole(
            "does things alone",
            r"""(?<!let )(?<!feel )(?<!be )(?<!not )alone, solo$, by (?:my|him|her)self,
            on (?:my|his|her) own(?! \w)""",
        ),
    ),
}
_CUES = [
    (Trait(axis, sign, pole.statement), re.compile(any_of(pole.cues)))
    for axis, poles in _AXES.items()
    for sign, pole in zip((1, -1), poles, strict=True)
]
_OPPOSITE = {a: b for a, _ in _CUES for b, _ in _CUES if a.axis == b.axis and a.pole != b.pole}

_PEOPLE = word_set("i we he she user")
_BEFORE_A_VERB = word_set("and but so always never usually often rarely seldom again still double triple")
# They open a note on a person as well as a verb does: "Cautious with money", "Set up autopay".
_MANNERS = word_set("cautious careful careless reckless frugal thrifty put set")
_REVERSING = word_set("not never no without rarely seldom hardly skip forget neglect stop")
# Before a cue, these make it a wish, a rule or a supposition, and not something done.
_NOT_DONE = word_set("should must need want wish hope try would will could might if you")


def trait_of(texts: Sequence[str]) -> Trait | None:
    """The way of behaving that more than half of the texts show, and few contradict."""
    shown = Counter(trait for text in texts for trait in dict.fromkeys(_traits_in(text)))
    for trait, count in shown.most_common():
        is_usual = count >= _FEWEST_MEMORIES and 2 * count > len(texts)
        if is_usual and count >= _MAJORITY_OVER_CONTRARY * shown[_OPPOSITE[trait]]:
            return trait
    return None


def _traits_in(text: str) -> Iterator[Trait]:
    for clause in clauses(split_speaker(text)[1]):
        words = [token for token in tokens(clause) if token.is_word and token.word not in FILLERS]
        if is_question(clause) or not _is_of_a_person(words):
            continue
        plain = " ".join(token.lemma for token in words)
        found = [(match, trait) for trait, cue in _CUES if (match := cue.search(plain))]
        for match, trait in found:
            lead = plain[: match.start()]
            if not _NOT_DONE.isdisjoint(lead.split()) or any(_gives_way(match, other) for other, _ in found):
                continue
            if not _is_reversed(lead):
                yield trait
            elif trait.pole > 0:  # "never splurges" is not yet thrift
                yield _OPPOSITE[trait]


def _gives_way(match: re.Match[str], other: re.Match[str]) -> bool:
    """Of two cues that overlap, the one that reads on is the exact one: "be careful", "careful with money"."""
    return match.start() <= other.start() < match.end() < other.end()


def _is_reversed(lead: str) -> bool:
    """Two reversals cancel: "never skips the dry run", "never deploys without a checklist"."""
    return sum(word in _REVERSING for word in lead.rpartition(" and ")[2].split()) % 2 == 1


def _is_of_a_person(words: list[Token]) -> bool:
    """Whether someone does this, as against a rule ("Test before merging") or a program ("The job retries")."""
    said = [token for token in words if token.word not in _BEFORE_A_VERB]
    if not _PEOPLE.isdisjoint(token.word for token in said[:4]):
        return True
    if len(said) < 2:
        return False
    first, second = said[0].word, said[1].word
    if said[0].text.istitle() and first.isalpha() and not is_known(first) and first not in FUNCTION_WORDS:
        return _is_told(second) or first.endswith("ed")  # "Dana packs", or a verb too new for the dictionary
    # Notes about their owner leave the subject out. "Tests are run" has one.
    return (_is_told(first) or first in _MANNERS) and second not in AUXILIARIES


def _is_told(verb: str) -> bool:
    return is_past(verb) or is_third_person(verb)
