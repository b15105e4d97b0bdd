"""The stretch of time that English words name: in a `time_query`, inside a question, or as a plan's deadline.

The forms below decide what counts as a time and how long it lasts. `dateparser` reads only what they have found to be
a written date, because left to search on its own it sees dates in "may", "sat" and "second".
"""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from automem_core.text.keywords import FUNCTION_WORDS


class Period(NamedTuple):
    """From `start` up to but not including `end`. This module returns both in UTC."""

    start: datetime
    end: datetime


# Where "before March" starts. Unlike `datetime.min`, it can be moved to any zone.
_BEGINNING = datetime(1000, 1, 1, tzinfo=UTC)
# A question stands at the start or the end of a long paste; a date in the middle belongs to what was pasted.
_QUESTION_CHARS = 200
# A plan that names a date this little past is looking back at it, not eleven months ahead.
_JUST_PAST = relativedelta(months=2)

_DAY = relativedelta(days=1)
_UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": _DAY,
    "week": relativedelta(weeks=1),
    "weekend": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: n for n, word in enumerate(_NUMERALS, 1)} | {"a": 1, "an": 1, "couple": 2, "few": 3}
_STEPS = {"last": -1, "previous": -1, "past": -1, "this past": -1, "next": 1}
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Hours after the day's midnight. A night runs into the next day.
_DAY_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
# A deadline's last hours, if they fall this soon after midnight, belong to the day before: "Friday night" is Friday.
_SMALL_HOURS = timedelta(hours=6, seconds=1)

_COUNT = rf"(?:a )?(\d{{1,4}}|{'|'.join(_COUNTS)})(?: of)?"
_UNIT = "(minute|hour|day|week|fortnight|month|quarter|year)s?"
_STEP = "(this past|this coming|this|last|previous|past|next|coming|current)"
_WEEKDAY = f"({'|'.join(_WEEKDAYS)})"
_PART = f"({'|'.join(_DAY_PARTS)})"
_MONTH = (
    "(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.??)"
)
_YEAR = r"(?:19|20)\d\d"
_NTH = r"\d\d?(?:st|nd|rd|th)"
_DAY_NUMBER = rf"(?:{_NTH}|\d\d?)"
# In "Friday, 6 June" the date decides, not the weekday.
_DATE_FOLLOWS = rf"(?:(?:the )?{_NTH}|\d\d? {_MONTH}|{_MONTH} \d)"


class _Clock(NamedTuple):
    """When something is said, and whether a bare "Friday" or "March" then means the next one or the latest."""

    now: datetime
    ahead: bool = False

    @property
    def midnight(self) -> datetime:
        return self.start_of(self.now.date())

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time.min, self.now.tzinfo)

    def moved(self, count: int, unit: str) -> datetime:
        """Hours are elapsed time; days follow the wall clock, however long a change of clocks makes them."""
        origin = self.now.astimezone(UTC) if unit in ("minute", "hour") else self.now
        return origin + _UNITS[unit] * count


def _day(midnight: datetime, part: str | None = None) -> Period:
    first, last = _DAY_PARTS[part] if part else (0, 24)
    return Period(midnight + timedelta(hours=first), midnight + timedelta(hours=last))


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _named_day(clock: _Clock, name: str, part: str | None) -> Period:
    return _day(clock.midnight + _DAY * _NAMED_DAYS[name], part)


def _rolling(clock: _Clock, step: str, count: str | None, unit: str) -> Period:
    far = clock.moved(_count(count or "one") * _STEPS.get(step, 1), unit)
    return Period(far, clock.now) if step in ("last", "past", "previous") else Period(clock.now, far)


def _calendar(clock: _Clock, step: str | None, unit: str) -> Period:
    today, steps = clock.midnight, _STEPS.get(step or "this", int(step == "coming"))
    monday = today - _DAY * today.weekday()
    if unit == "weekend":
        if not steps and not clock.ahead and today.weekday() < _WEEKDAYS.index("friday"):
            steps = -1  # early in the week, a question about "this weekend" means the one just gone
        saturday = monday + relativedelta(weeks=steps, days=5)
        return Period(saturday, saturday + _DAY * 2)
    first_month = {"month": today.month, "quarter": today.month - (today.month - 1) % 3, "year": 1}
    start = today.replace(month=first_month[unit], day=1) if unit in first_month else monday
    return Period(start + _UNITS[unit] * steps, start + _UNITS[unit] * (steps + 1))


def _ago(clock: _Clock, count: str, unit: str) -> Period:
    """As exact as its unit: "3 days ago" is that day, "2 months ago" that month."""
    then = clock.moved(-_count(count), unit)
    if unit in ("minute", "hour"):
        return Period(then - _UNITS[unit], min(then + _UNITS[unit], clock.now))
    if unit in ("week", "fortnight"):
        return Period(clock.start_of(then.date()) - _DAY * 3, clock.start_of(then.date()) + _DAY * 4)
    return _day(clock.start_of(then.date())) if unit == "day" else _calendar(_Clock(then), "this", unit)


def _hence(clock: _Clock, count: str, unit: str) -> Period:
    if not clock.ahead:
        raise ValueError('looking back, "in two weeks" is how long something took')
    return _day(clock.start_of(clock.moved(_count(count), unit).astimezone(clock.now.tzinfo).date()))


def _weekday(clock: _Clock, step: str | None, name: str, part: str | None, week: str | None) -> Period:
    offset = _WEEKDAYS.index(name) - clock.now.weekday()
    if week or step == "next":
        offset += 7 * _STEPS.get(week or "next", 0)
    elif step in _STEPS:
        offset = -(-offset % 7 or 7)
    else:
        offset = offset % 7 if clock.ahead or "coming" in (step or "") else -(-offset % 7)
    return _day(clock.midnight + _DAY * offset, part)


@lru_cache(maxsize=1024)
def _parse_date(written: str) -> date:
    """A missing day reads as the first, and a missing year as a leap year, which has every date."""
    import dateparser  # half a second to load, and most processes never meet a written date

    # The base never changes: dateparser rebuilds its tables for each new set of settings.
    leap_year = datetime(2000, 1, 1)  # noqa: DTZ001
    parsed = dateparser.parse(
        written, languages=["en"], settings={"RELATIVE_BASE": leap_year, "PARSERS": ["absolute-time"]}
    )
    if parsed is None:
        raise ValueError(f"no such date: {written}")
    return parsed.date()


def _written(clock: _Clock, month: str, day: str | None, year: str | None, step: str | None = None) -> Period:
    """A month, or a day of it. Without a year, the latest that has begun or, looking ahead, the next."""
    named = _parse_date(f"{month} {day or 1}, {year or 2000}")
    years = [int(year)] if year else range(clock.now.year - 1, clock.now.year + 2)
    starts = [clock.start_of(named + relativedelta(year=y)) for y in years]
    periods = [Period(start, start + _UNITS["day" if day else "month"]) for start in starts]
    if year:
        return periods[0]
    if step in ("this", "current"):
        return periods[1]
    if step in ("next", "coming", "this coming"):
        return next(p for p in periods if p.start > clock.now)
    if step:
        return next(p for p in reversed(periods) if p.end <= clock.now)
    if clock.ahead:
        return next(p for p in periods if p.end > clock.now - _JUST_PAST)
    return next(p for p in reversed(periods) if p.start <= clock.now)


def _nth(clock: _Clock, nth: str) -> Period:
    day, way = int(nth[:-2]), 1 if clock.ahead else -1
    days = (clock.midnight + _DAY * (way * n) for n in range(62))  # two months always hold a 31st
    return _day(next(midnight for midnight in days if midnight.day == day))


def _numbered(clock: _Clock, year: str, month: str | None, day: str | None) -> Period:
    start = clock.start_of(date(int(year), int(month or 1), int(day or 1)))
    return Period(start, start + _UNITS["day" if day else "month" if month else "year"])


def _year_last(clock: _Clock, first: str, second: str, year: str) -> Period:
    month, day = sorted((int(first), int(second)))
    if month != day and day <= 12:
        raise ValueError("day and month could stand either way round")
    return _numbered(clock, year, str(month), str(day))


def _instant(clock: _Clock, written: str) -> Period:
    moment = datetime.fromisoformat(written.upper())
    moment = moment.replace(tzinfo=moment.tzinfo or clock.now.tzinfo)
    return Period(moment, moment + timedelta(minutes=1))


# Each form's groups are its reader's arguments. Where two forms begin alike, the longer comes first.
_FORMS: dict[str, Callable[..., Period]] = {
    rf"(?:the )?({'|'.join(_NAMED_DAYS)})(?: {_PART})?": _named_day,
    "this day": lambda clock: _day(clock.midnight),
    "this (morning|afternoon|evening)": lambda clock, part: _day(clock.midnight, part),
    "tonight": lambda clock: _day(clock.midnight, "evening"),
    "last night": lambda clock: _named_day(clock, "yesterday", "night"),
    rf"(?:{_STEP} )?{_WEEKDAY}(?: {_PART})?(?: (this|last|next) week)?(?!,? {_DATE_FOLLOWS})": _weekday,
    rf"(this|last|next) week,? on {_WEEKDAY}": lambda clock, week, name: _weekday(clock, None, name, None, week),
    f"(?:the )?{_STEP} (weekend)": _calendar,
    "(?:the (?=current))?(this|current|last|previous|next) (week|month|quarter|year)": _calendar,
    "(?:(?:the )?end of (?:the )?|the (?=weekend))(weekend|week|month|quarter|year)": (
        lambda clock, unit: _calendar(clock, None, unit)
    ),
    "(?:the )?end of (?:the )?day|eod": lambda clock: _day(clock.midnight),
    rf"(?:the |this )?(last|past|previous|next|coming) (?:{_COUNT} )?{_UNIT}": _rolling,
    f"{_COUNT} {_UNIT} ago": _ago,
    f"(?:with)?in {_COUNT} {_UNIT}": _hence,
    f"{_COUNT} {_UNIT} from (?:now|today)": _hence,
    rf"(?:{_WEEKDAY},? )?({_MONTH}) (?:the )?({_DAY_NUMBER})(?:,? ?\b({_YEAR}))?": (
        lambda clock, _, month, day, year: _written(clock, month, day, year)
    ),
    rf"(?:{_WEEKDAY},? )?(?:the )?({_DAY_NUMBER}) (?:of )?({_MONTH})(?:,? ({_YEAR}))?": (
        lambda clock, _, day, month, year: _written(clock, month, day, year)
    ),
    rf"(?:{_STEP} )?({_MONTH})(?:(?:,| of)? ({_YEAR}))?": (
        lambda clock, step, month, year: _written(clock, month, None, year, step)
    ),
    rf"(?:{_WEEKDAY},? )?the ({_NTH})": lambda clock, _, nth: _nth(clock, nth),
    rf"({_YEAR}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?)": _instant,
    rf"({_YEAR})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?": _numbered,
    rf"(\d\d?)[-/.](\d\d?)[-/.]({_YEAR})": _year_last,
}
_READERS = [(re.compile(form), reader) for form, reader in _FORMS.items()]
_TIME = "(?:{})".format("|".join(_FORMS))

_LEAD = r"(?:(?:earlier|later|early|late|mid|(?:the )?end of)[ -])?"
_EXPRESSION = (
    rf"(?:(?:between|from) (?P<first>{_TIME}) (?:and|to|until|through) "
    r"|(?P<cue>since|before|after|until|till|in|on|during|over|within|from|by|for|at|due) )?"
    rf"{_LEAD}(?P<time>{_TIME})"
)
_WHOLE = re.compile(_EXPRESSION)
# Never part of a longer name, path or number, such as "model-2024-08-06" or "march.py".
_INSIDE = re.compile(rf"(?<![\w/.:#@-]){_EXPRESSION}(?P<owns>['’]s)?(?![\w/-]|[.:]\w)", re.IGNORECASE | re.ASCII)
# Every form holds one of these, and looking for them costs a fraction of looking for the forms.
_TIME_WORD = re.compile(
    rf"(?:day|night|morning|afternoon|evening|tomorrow|eod|weekend|{_UNIT}|\b{_MONTH}|{_YEAR}|{_NTH})\b"
)

# A time that does not say which week or year it is in.
_FLOATING = re.compile(f"{_WEEKDAY}|(?:the )?(?:{_DAY_NUMBER} (?:of )?)?{_MONTH}(?: {_DAY_NUMBER})?")

# On their own these are also names, verbs and quantities. They are times only after one of their prepositions.
_NEEDS_CUE = (
    (re.compile(f"{_MONTH}|{_YEAR}"), {"in", "during", "since", "before", "after", "until", "till", "by"}),
    (re.compile(f"the {_NTH}"), {"on", "since", "before", "after", "until", "till", "by", "for", "due"}),
    (re.compile("the weekend"), {"on", "at", "over", "during", "since", "before", "by", "for"}),
)
# These may run on into something else: "this may fail", "since April left", "in 2000 ms", "on the 3rd floor".
_DOUBTFUL = re.compile(rf"(?:\w+ )?(?:jan|mar|march|april|may|june|august)(?: \d\d?)?|{_YEAR}|the {_NTH}")
_CAN_FOLLOW_A_TIME = (FUNCTION_WORDS - {"be", "have", "of"}) | {"after", "before", "because", "until"}
_NEXT_WORD = re.compile(r" ([^\W\d]+)")
# "The last week of term" and "every Friday" are not counted from now.
_PART_OF_ANOTHER = re.compile(r"(?:the )?(?:last|next) \D*|the (?:last|next) .*")
_RECURRING = re.compile(r"\b(?:every|each|every other|black|good|cyber) $")


def _resolve(phrase: str, clock: _Clock) -> Period:
    for form, reader in _READERS:
        if match := form.fullmatch(phrase.lower()):
            return reader(clock, *match.groups())
    raise ValueError(f"not a time: {phrase}")


def _read(match: re.Match[str], clock: _Clock) -> Period | None:
    try:
        start, end = _resolve(match["time"], clock)
        cue = (match["cue"] or "").lower()
        if match["first"]:
            # "Between March and May 2024" counts its March back from that May, not from today.
            origin = _Clock(min(start, clock.now)) if _FLOATING.fullmatch(match["first"].lower()) else clock
            start = _resolve(match["first"], origin).start
        elif cue in ("since", "after") and not clock.ahead:
            start, end = start if cue == "since" else end, clock.midnight + _DAY
        elif cue in ("before", "until", "till", "by") and not clock.ahead:
            start, end = _BEGINNING, start if cue == "before" else end
        period = Period(start.astimezone(UTC), end.astimezone(UTC))
    except (ValueError, OverflowError, StopIteration):  # 30 February, 9999 years ago, the 45th
        return None
    return period if period.start < period.end else None


def _means_a_time(match: re.Match[str]) -> bool:
    phrase, cue = match["time"].lower(), (match["cue"] or "").lower()
    following = _NEXT_WORD.match(match.string, match.end())
    next_word = following[1].lower() if following else None
    if match["first"]:
        return True
    if phrase == "this day" or _RECURRING.search(match.string[max(0, match.start() - 12) : match.start()].lower()):
        return False
    if next_word == "of" and _PART_OF_ANOTHER.fullmatch(phrase):
        return False
    if any(form.fullmatch(phrase) and cue not in cues for form, cues in _NEEDS_CUE):
        return False
    if _DOUBTFUL.fullmatch(phrase):
        return not match["owns"] and (next_word is None or next_word in _CAN_FOLLOW_A_TIME)
    return True


def _periods(text: str, clock: _Clock) -> Iterator[tuple[Period, re.Match[str]]]:
    if _TIME_WORD.search(text.lower()):
        for match in _INSIDE.finditer(text):
            if _means_a_time(match) and (period := _read(match, clock)):
                yield period, match


def read_period(phrase: str, now: datetime) -> Period | None:
    """The period that a whole phrase names, with days as they fall in `now`'s zone; None if it names none.

    "Last week" is the previous calendar week, while "past week" and "the last week" are the seven days up to now.
    """
    match = _WHOLE.fullmatch(" ".join(phrase.lower().split()))
    return _read(match, _Clock(now)) if match else None


def period_in(text: str, now: datetime) -> tuple[Period, str] | None:
    """The first period named in a query, and the query without those words.

    A period that has not begun is passed over: "what is due tomorrow" asks for memories written before then.
    """
    tail = text.find(" ", len(text) - _QUESTION_CHARS) if len(text) > 2 * _QUESTION_CHARS else -1
    ends = [(0, len(text))] if tail < 0 else [(0, max(0, text.rfind(" ", 0, _QUESTION_CHARS))), (tail, len(text))]
    for first, last in ends:
        for period, match in _periods(text[first:last], _Clock(now)):
            if period.start <= now:
                before, after = text[: first + match.start()].rstrip(), text[first + match.end() :]
                return period, (before + after if before else after.lstrip(" ,:")).strip()
    return None


def due_in(text: str, said_at: datetime) -> date | None:
    """The last day of the first time still to come that a plan names, in `said_at`'s zone."""
    for period, _ in _periods(text, _Clock(said_at, ahead=True)):
        if period.end > said_at:
            return max(period.start, period.end - _SMALL_HOURS).astimezone(said_at.tzinfo).date()
    return None


def undated(text: str, said_at: datetime) -> str:
    """The text without the times that it names, since "tomorrow" is wrong by the time anyone reads it."""
    for _, match in reversed(list(_periods(text, _Clock(said_at, ahead=True)))):
        if not match["owns"]:  # "Friday's meeting" says which meeting
            text = text[: match.start()].rstrip() + text[match.end() :]
    return text.strip()
