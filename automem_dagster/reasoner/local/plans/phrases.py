"""The turns of phrase that state a plan, take one back, or tell how one ended.

Each is matched against one sentence, in any case, with its contractions spelled out.
"""

import re

from automem_core.text.lexicon import any_of


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


# Some patterns take quadratic time, and only a paste runs on for longer than this without a full stop.
LONGEST_SENTENCE = 600

# Any run of the adverbs that may stand before a verb, each with its space. "Apply" and "family" are not among them.
_ADVERBS = r"(?:(?:also|still|just|now|already|even|then|first|soon|all|both|(?!\w*ply|family)\w\w\w+ly) )*"
_BE = f"(?:am|are|is) {_ADVERBS}"
# A list of things to do, as opposed to a list of films or of guests.
_LIST = r"(?:(?:my|our) list|(?:(?:my|our|the|your) )?(?:\w+ )?(?:to[- ]?dos?|tasks?|shopping|backlog)(?: list)?)\b"

# Who has the plan.

_LINK = any_of("and, so, but, that, because, since, then, now, also, me, like, think, know, remember(?:ed)?, guess")
_WHEN = r"(?:(?:to|this |next |on |by |later)[\w ]{0,15}? )?"
_NO_NAME = any_of("It, This, That, There, He, She, They, You, Also, Still, Just, Then, Now, Really, Today, Tomorrow")
_NAME = rf"(?-i:(?!{_NO_NAME})[A-Z][a-z]+(?: [A-Z][a-z]+)?)"
# A subject opens its clause: "the tools I need to build it" states no plan. A note may leave it out.
_SUBJECT = rf"(?:(?:^|[,;:(—–-] ?|{_LINK} ){_WHEN}(?:the )?(?P<who>i|we|user|{_NAME}) |^){_ADVERBS}"
_SPOKEN_SUBJECT = r"(?<=\w )"


def _opener(phrases: str) -> re.Pattern[str]:
    return _pattern(f"{_SUBJECT}{any_of(phrases)} ")


# What comes before a task.

# "Going to the bank" names a place, where "going to bank it" names an action.
_GOING_TO = "going to(?! (?:an?|the|my|our) | (?-i:[A-Z]))"
FIRM = _opener(
    f"""(?:will |do )?needs? to, {_SPOKEN_SUBJECT}ha(?:ve|s) {_ADVERBS}(?:got |yet )?to, {_SPOKEN_SUBJECT}must,
    plans? to, intends? to, (?:{_BE})?planning (?:to|on), {_BE}{_GOING_TO}, {_BE}(?:supposed|due|scheduled) to,
    ha(?:ve|s) been meaning to, keeps? forgetting to, promised(?: \\w+)? to"""
)
REMINDER = _pattern(
    rf"\bremind (?:me|us) {_WHEN}to |^(?:please )?remember to |\b(?:do|can|must) not (?:let me )?forget to "
)
# These also predict, encourage and muse, so they count only with a date or a plain errand.
LOOSE = _opener(
    rf"""will(?: have to| be(?= \w+ing))?, {_GOING_TO}, have to, {_SPOKEN_SUBJECT}should, ought to,
    (?<=still )ha(?:ve|s) not"""
)
# A date turns a wish or a decision into a plan.
DATED = _opener(f"wants? to, aims? to, (?:ha(?:ve|s) )?(?:decided|agreed) to, {_BE}(?:aiming|hoping) to")
# "The car needs to be serviced" is a task if it has a date; without one it is as likely a rule.
PASSIVE = _pattern(r"^(?P<thing>[^,;]+?) (?:needs? to|ha(?:s|ve) to|must) be (?P<verb>\w+)(?P<rest>.*)")
_COMING_OR_GOING = any_of(
    """flying, driving, going, heading, leaving, moving, travell?ing, meeting, seeing, visiting, attending, hosting,
    having, taking, giving, presenting, starting, launching, picking"""
)
# "I am flying to Oslo" is a plan if it has a date, and that date cannot be now.
ARRANGED = _pattern(f"{_SUBJECT}{_BE}(?={_COMING_OR_GOING})")
UNDER_WAY = _pattern(any_of("today, this (?:morning|week|month|year)"))

_HEADING = any_of("to[- ]?dos?, fixme, next steps?, action items?, reminder, follow[- ]up, note to self, task, pending")
_CHECKBOX = r"^[-*] \[ \] "
LABEL = _pattern(
    rf"^\W*{_HEADING}(?:\(\w+\))?\**:\** ?|^(?-i:TODO) |{_CHECKBOX}|\bnext step is to |\bremind (?:me|us) about "
)
ADDED_TO_LIST = _pattern(rf"\b(?:add|put)(?:ed|ing)? (?P<item>.+?) (?:to|on|onto) {_LIST}")

# What stands around a task and is no part of it.

_STEP = any_of(
    r"""remember to, (?:make|be) sure to, make sure (?:that )?(?:i|we), try (?:to|and), try(?= \w+ing), go and,
    get a?round to"""
)
PREAMBLE = _pattern(f"^(?:{_ADVERBS}{_STEP} )*{_ADVERBS}")
_TRAILING = any_of(
    """(?:very |really |pretty )?soon, later, asap, some ?time, at some point, eventually, too, as well, now, though,
    yet, first, coming up, (?:re)?scheduled, planned, lined up, for, on, by, and"""
)
AFTERTHOUGHT = _pattern(f"(?: {_TRAILING})+$")

# Appointments.

OCCASION = _pattern(
    any_of(
        """appointment, meeting, session, interview, call, exam, test, class, lesson, flight, trip, deadline, dinner,
        lunch, party, wedding, birthday, conference, workshop, presentation, review, demo, check-?up, surgery, concert,
        show, game, match, tournament, competition, event, visit, dentist, doctor"""
    )
)
HAS_APPOINTMENT = _pattern(f"{_SUBJECT}ha(?:ve|s) (?:got )?(?=(?:an?|my|our|the|his|her) )")
_FIXED = any_of("(?:re)?scheduled, moved, postponed, pushed, set for, planned, booked for, due, coming up")
SCHEDULED = _pattern(f"(?:^|[,;] )(?P<what>[^,;]+?) (?:is|are|has been|was|got) {_ADVERBS}{_FIXED}")
FALLS_ON = _pattern(rf"^(?P<what>[^,;]*?{OCCASION.pattern}[^,;]*?) (?:is )?(?=on |at \d|in |this |next |tomorrow)")

# What makes it no plan after all.

_CONDITION = any_of("if, unless, when, whenever, suppose")
_DOUBT = any_of("maybe, perhaps, might, would, wish, whether, not(?! $)")
# Matched against the words before a task. A condition reaches past a comma; a doubt does not.
SUPPOSING = _pattern(f"{_CONDITION}(?:(?! but | so )[^;—])*$|{_DOUBT}(?:(?! but | so )[^,;—])*$")
STANDING = _pattern(
    any_of(
        r"""always, never, whenever, every, each (?:time|day|week|month), regularly, more often, from now on,
        going forward, per (?:day|week|month|year), (?<!in )(?<!for )a (?:day|week|month|year)(?! from),
        (?:daily|weekly|monthly)(?! \w)"""
    )
)
UNSURE = _pattern(any_of("some ?day, one day, maybe, unless, (?<!check )(?<!see )(?<!ask )(?<!out )if"))
# Pep talk, and the tail of "a talk that I need to prepare for".
VAGUE = _pattern(
    any_of(
        """ourselves, (?<!my )(?<!the )things, a (?:better )?way to, dreams?, (?:my|our) best, tell you, when you,
        (?:we|i) can, see (?:what|how|you), a shot,
        (?:make|give) (?:it|this|that) (?:happen|work|a try|a go), (?:for|to|with|about)$"""
    )
)
RULE = _pattern(any_of("always, never, do not"))
# "I need to change the title. Please make it shorter" is said to whoever does the editing, there and then.
EDIT = _pattern(any_of("add, remove, delete, update, change, revise, revert, include, replace, increase, reduce"))
DICTATION = _pattern(r" [\"']\w| to include| to [$€£]|from (?:the|my) calendar")
EDIT_REQUEST = _pattern(rf"\b(?:please|(?:can|could) you|let us) (?:also )?(?:{EDIT.pattern}|make)")

# How a plan ended. `task` is the phrase that names it.


def _before_task(phrases: str) -> re.Pattern[str]:
    return _pattern(f"{any_of(phrases)}:? (?=(?P<task>.+))")


FINISHED = _before_task("(?:finished|completed)(?: with| up| (?:the|a|my) task (?:of|to))?, wrapped up")
ACHIEVED = _before_task(
    f"""done(?: with)?, managed to, (?:was|were) {_ADVERBS}able to, remembered to, got(?:ten)? a?round to,
    (?:took|taken) care of, dealt with, handled, sorted(?: out)?, (?:ticked|crossed) off"""
)
GIVEN_UP = _before_task(
    f"""(?:no longer|not) {_ADVERBS}(?:(?:need|have|going|intend) to|plan(?:ning)? (?:to|on))(?: track)?,
    no longer(?: tracking| working on)?, no need to, stop(?:ped)? tracking, decided (?:not to|against),
    will not be(?! able),
    (?:can|could|will) not (?:be able to )?(?:make it(?: to)?|attend), cancell?(?:ed|ing), called off, scrapped,
    (?:gave|given|giving) up on, (?:abandoned|shelved)(?: (?:the|my|our) (?:plan|idea) (?:to|of))?,
    dropped (?:the|my|our) (?:plan|idea) (?:to|of), never mind, forget about"""
)
_STRIKE = r"\b(?:(?P<ticked>cross|tick|check)|remov|delet|tak|took|drop|scratch|strik)\w*"
STRUCK_OFF = _pattern(f"{_STRIKE} (?P<task>.+?) (?:from|off(?: of)?) {_LIST}")
# "The flight is booked", "Tax return: done".
_COPULA = f"(?::| is| are| was| were| got| (?:has|have|can) {_ADVERBS}be(?:en)?)"
STATE = _pattern(
    rf"(?:^|[,;] |\b(?:and|so|but) )(?P<task>[^,;]+?){_COPULA} (?!fully booked){_ADVERBS}"
    r"(?P<state>no longer needed|taken care of|called off|\w+)"
)
# "Rent paid", "PR 12 reviewed and merged". In "Mum called" it is Mum who acts.
_GOT_IN_TOUCH = any_of("called, phoned, rang, emailed, texted, wrote, visited, asked")
JOTTED_STATE = _pattern(rf"^(?P<task>(?:\S+ ){{1,4}}?)(?!{_GOT_IN_TOUCH})(?P<state>\w+)(?: and \w+| today)?$")
# "Got the brakes fixed".
GOT_DONE = _pattern(r"\b(?:got|gotten|had) (?P<task>(?:\S+ ){1,5}?)(?P<state>\w+ed|done|paid|sent|cut)\b")
# A word where a clause's own verb stands: after its subject, or first in a note that has none.
DEED = _pattern(
    rf"(?:^\W*|[,;:] |\b(?P<subject>i|we|he|she|user|and|then|{_NAME}) ){_ADVERBS}(?:ha(?:ve|s) {_ADVERBS})?"
    r"(?=(?P<task>(?P<verb>\w+)\b(?! not | never | to (?!the |my |an? |(?-i:[A-Z]))).*))"
)
# What "did it" or "decided against it" points back to.
ONCE_PLANNED = _before_task("(?:was|were) (?:going|planning|supposed) to, (?:needed|had|meant|planned) to")
QUOTED = _pattern(r"""(?<!\w)["'](?P<task>[^"]+?)[.,]?["'](?!\w)""")

# Earlier in its clause, these take back the news that a plan was given up.
DENIED = _pattern(any_of("not, never, if, unless, whether, might, may, maybe, almost, nearly, wish"))
# And these leave a deed undone as well.
UNREAL = _pattern(
    DENIED.pattern
    + "|"
    + any_of(
        """once, until, when, hope, half, partly, would, should, could, must, will, you(?! can),
        (?:need|have|has|want|going|plan|planning|trying)s? to"""
    )
)
LONG_AGO = _pattern(any_of("last (?:year|summer|winter|spring|autumn), (?:years?|months) ago, used to"))
