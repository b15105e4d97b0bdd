"""Everyday ways of saying one thing. Only words that can stand in for each other nearly anywhere are listed."""

import re

from automem_core.text.lexicon import any_of

_PLAINER = {
    "": "do not forget, never forget, make sure, be sure, remember that, note that",
    "before": "prior to, ahead of",
    "like": "likes?, loves?, enjoys?, adores?, (?:a )?(?:big |huge )?fan of, fond of, keen on",
    "not like": "dislikes?, hates?, detests?, can not stand",
    "live": "resides?",
    "run": "executes?",
    "use": "utili[sz]es?",
    "allergic": "allergy",
    "favourite": "favorite",
    "bike": "bicycle",
    "film": "movies?",
}
_PHRASES = re.compile("|".join(f"({any_of(phrases)})" for phrases in _PLAINER.values()))
_REPLACEMENTS = ["", *_PLAINER]


def plainest(words: list[str]) -> list[str]:
    """Lower-case words, with each listed phrase replaced by its plainest synonym."""
    return _PHRASES.sub(lambda found: _REPLACEMENTS[found.lastindex or 0], " ".join(words)).split()
