"""Likes and dislikes. One more liking takes nothing from the others; only a turn against the same thing ends one."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

from automem_core.text.grammar import AUXILIARIES, PRONOUNS, tokens
from automem_core.text.lexicon import word_set
from automem_dagster.reasoner.local.change.attitudes import Attitude, attitudes
from automem_dagster.reasoner.local.change.claims import UNKNOWN, owner_of
from automem_dagster.reasoner.local.change.clauses import Clash, Clause, Terms, is_empty, read_passage, surest
from automem_dagster.reasoner.local.change.facts import says_more
from automem_dagster.reasoner.local.change.things import Thing, things_in

_STANDS_FOR = word_set("it them him her his their its this those he she they")
# "I love how it ..." and "I love the ..." praise a side of something already mentioned.
_ASPECT_OF = word_set("how the")
_EXAMPLE = word_set("like especially such")
_LONGEST_ITEM = 3


@dataclass(frozen=True)
class Taste:
    owner: Terms
    things: tuple[Thing, ...]
    """What it is a taste for, then whatever else stands for that: examples, or the thing that it is a side of."""
    liked: bool
    former: bool
    fresh: bool
    implied: bool = False
    """Whether it is only inferred, from praise or from its place. It can be ended, but ends nothing."""
    averse: bool = False

    @property
    def heads(self) -> tuple[Thing, ...]:
        """The first thing, any listed with it, and the first name: "the composer Bach" is a taste for Bach."""
        named = [thing for thing in self.things[:3] if thing.named]
        return (self.things[0], *(thing for thing in self.things[1:2] if thing.conjunct), *named[:1])


def clash(older: str, newer: str) -> Clash | None:
    found = [
        Clash(
            f'The {"liking for" if taste.liked else "dislike of"} "{thing.phrase}" is over.',
            sure=_is_all(older, taste, ended) and not _may_waver(older, taste, newer, ended),
        )
        for ended in ended_by(newer)
        for taste in _held(older)
        if (thing := _in_common(taste, ended))
    ]
    return surest(found)


def _may_waver(older: str, taste: Taste, newer: str, ended: Taste) -> bool:
    """Whether a liking that had only cooled is stated again with no word of having come back.

    People go on praising what they have tired of, so that is left as a conflict.
    """
    tastes = read_tastes(older)
    cooled = not taste.liked and any(t.former or t.fresh for t in tastes) and not any(t.averse for t in tastes)
    returned = ended.former or any(token.word == "again" for token in tokens(newer))
    return cooled and not returned


@lru_cache(maxsize=8192)
def ended_by(text: str) -> tuple[Taste, ...]:
    """The tastes that cannot hold after this text: those it calls over, and the opposites of its main or new ones."""
    stated = [taste for taste in read_tastes(text) if not taste.implied]
    over = [taste for taste in stated if taste.former]
    main = [taste for i, taste in enumerate(stated) if not taste.former and (taste.fresh or i == 0)]
    return (*over, *(replace(taste, liked=not taste.liked) for taste in main))


@lru_cache(maxsize=8192)
def _held(text: str) -> tuple[Taste, ...]:
    tastes = read_tastes(text)
    current = [taste for taste in tastes if not taste.former]
    return tuple(current or [replace(taste, liked=not taste.liked, former=False) for taste in tastes[:1]])


def _in_common(taste: Taste, ended: Taste) -> Thing | None:
    if (taste.owner, taste.liked) != (ended.owner, ended.liked) or taste.owner == UNKNOWN:
        return None
    if ended.former or ended.fresh:
        return next((head for head in ended.heads if _is_among(head, taste.things)), None)
    # With no word of a change, "likes coffee black" and "hates coffee with milk" must not meet on "coffee".
    same = [thing.terms for thing in ended.things] == [thing.terms for thing in taste.things][: len(ended.things)]
    return (
        ended.things[0] if same and ended.things[0].matches(taste.things[0]) and not ended.things[-1].hedged else None
    )


def _is_among(thing: Thing, things: tuple[Thing, ...]) -> bool:
    """Past the first thing, a name matches only a name: a title with "Blue" in it is no taste for blues."""
    return thing.matches(things[0]) or any(thing.matches(other) and thing.named == other.named for other in things)


def _is_all(text: str, taste: Taste, ended: Taste) -> bool:
    """Whether the taste is the memory's point, so that nothing else is lost by closing it."""
    held = _held(text)
    stated = [other for other in held if not other.implied]
    named = [other for other in held if other.heads[-1].named]
    leads = any(taste in group[:1] for group in (held, stated, named))
    others = [thing for thing in taste.things[1:2] if thing.conjunct]
    listed = [taste.things[0], *others] if others else []
    return leads and all(any(map(thing.matches, ended.things)) for thing in listed) and not says_more(text)


@lru_cache(maxsize=8192)
def read_tastes(text: str) -> tuple[Taste, ...]:
    passage = read_passage(text)
    tastes: list[Taste] = []
    for position, clause in enumerate(passage.clauses):
        earlier, later = passage.clauses[:position], passage.clauses[position + 1 :]
        found = attitudes(clause, [other for other in passage.clauses if other.sentence == clause.sentence])
        for attitude in found:
            if things := _things(attitude, tastes, earlier):
                owner = _owner(attitude, passage.writer, tastes)
                things += _examples(clause, later)
                taste = Taste(
                    owner, things, attitude.liked, attitude.former, attitude.fresh, attitude.implied, attitude.averse
                )
                tastes += [taste, *_outranked(taste, attitude)]
        if not found and tastes and earlier[-1].sentence == clause.sentence:
            tastes += _successor(tastes[-1], clause)
    return tuple(tastes)


def _owner(attitude: Attitude, writer: Terms, earlier: list[Taste]) -> Terms:
    spelled = [token.word for token in attitude.subject]
    if "i" in spelled or "we" in spelled:
        return writer
    if earlier and (not spelled or spelled[0] in PRONOUNS or spelled[0] in AUXILIARIES):
        return earlier[-1].owner
    return owner_of(attitude.subject, writer)


def _things(attitude: Attitude, tastes: list[Taste], earlier: tuple[Clause, ...]) -> tuple[Thing, ...]:
    opener = attitude.object[0].word if attitude.object else "it"
    if opener in _STANDS_FOR or (opener == "that" and not things_in(attitude.object)):
        return () if attitude.implied else _antecedent(attitude, tastes, earlier)
    things = things_in(attitude.object)
    if opener in _ASPECT_OF and not (attitude.former or attitude.implied or any(t.named for t in things[:1])):
        unclaimed = not any(taste.former or not taste.implied for taste in tastes)
        return (*things, *(_antecedent(attitude, [], earlier) if unclaimed else ()))
    return things


def _antecedent(attitude: Attitude, tastes: list[Taste], earlier: tuple[Clause, ...]) -> tuple[Thing, ...]:
    """What "it" or "her films" stands for: the last thing that a taste was about, or else those lately mentioned."""
    if stated := [taste for taste in tastes if not taste.implied] or tastes:
        return stated[-1].things
    nearby = (attitude.subject, *(clause.words for clause in reversed(earlier[-3:])))
    mentioned = [thing for words in nearby for thing in things_in(words, anywhere=True)]
    return tuple(replace(thing, conjunct=False) for thing in sorted(mentioned, key=lambda thing: not thing.named))


def _examples(clause: Clause, later: tuple[Clause, ...]) -> tuple[Thing, ...]:
    """The "Bach" of "I love baroque music, especially Bach", or the rest of a list."""
    following = [other.words for other in later if other.sentence == clause.sentence]
    if following and following[0][0].word in _EXAMPLE:
        return things_in(following[0][1:])[:1]
    # Commas cut a list into clauses: "jazz, opera, and folk".
    items = list(takewhile(lambda words: len(words) <= _LONGEST_ITEM and not any(map(is_empty, words)), following))
    return tuple(replace(thing, conjunct=True) for words in items for thing in things_in(words))


def _outranked(taste: Taste, attitude: Attitude) -> list[Taste]:
    """The "tea" of "now prefers coffee to tea"."""
    rival = things_in(attitude.rival)
    return [replace(taste, things=rival, former=True)] if rival and taste.fresh and taste.liked else []


def _successor(last: Taste, clause: Clause) -> list[Taste]:
    """After "I used to like X, but lately ...", a new name is the new liking, whatever the words for it."""
    things = [thing for thing in things_in(clause.words, anywhere=True) if not any(map(thing.matches, last.things))]
    named = tuple(thing for thing in things if thing.named)
    follows = last.former and last.liked and named and clause.words[0].word not in ("after", "since")
    return [Taste(last.owner, named[:1], liked=True, former=False, fresh=True, implied=True)] if follows else []
