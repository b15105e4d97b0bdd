"""What a run of nights found, for a person to read."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from textwrap import shorten

from typing_extensions import TypedDict

from automem_api import inferred
from automem_api.nights import night_report
from automem_api.reading import Reader
from automem_api.selection import Selection
from automem_api.wire.replies import Change, Night
from automem_cli.output import counted, say, table
from automem_core.memory import SECRET, Memory
from automem_core.records import VERDICTS
from automem_dagster.stages.forecast import Forecast
from automem_dagster.stages.run import Run

MOST_SPACES = 5
MOST_PATTERNS = 15
MOST_OTHERS = 6


class SpaceSummary(TypedDict):
    space: str
    nights: list[Night]
    # What those nights wrote that still held after the last of them.
    patterns: list[dict[str, object]]
    intentions: list[dict[str, object]]
    timelines: list[dict[str, object]]


def summarise(run: Run, slept: dict[str, set[date]]) -> list[SpaceSummary]:
    summaries: list[SpaceSummary] = []
    for space, days in sorted(slept.items()):
        with run.graph.read(space) as tx:
            end = run.calendar.end_of(max(days))
            reader = Reader(tx, SECRET, end)
            nights = [night_report(reader, day, None) for day in sorted(days)]
            touched = {change["id"] for night in nights for change in night["changes"]}
            then = Reader(tx, SECRET, end, as_of=end)

            def lines(memories: list[Memory]) -> list[dict[str, object]]:
                return [
                    {
                        "id": m.id,
                        "content": m.text,
                        "evidence": len(m.evidence),
                        "confidence": m.confidence,
                        "due": inferred.derivation_of(m).due,
                    }
                    for m in memories
                    if m.id in touched  # noqa: B023
                ]

            summaries.append(
                {
                    "space": space,
                    "nights": nights,
                    "patterns": lines(inferred.current_patterns(then)),
                    "intentions": lines(inferred.open_intentions(then)),
                    "timelines": lines(inferred.timelines_within(then, Selection())),
                }
            )
    return summaries


def show(summaries: list[SpaceSummary], usage: Counter[str], *, quiet: bool) -> None:
    if not summaries and not quiet:
        say("Nothing to do: every night that was asked for is done, and nothing has changed since.")
    for summary in summaries:
        nights = summary["nights"]
        span = " to ".join(dict.fromkeys((nights[0]["night"], nights[-1]["night"])))
        fresh = counted(sum(night["fresh"] for night in nights), "fresh memory", "fresh memories")
        say(f"\nSpace {summary['space']}: {counted(len(nights), 'night')} with work, {span}, {fresh}", "bold")
        counts = Counter(change["change"] for night in nights for change in night["changes"])
        say(", ".join(f"{change} {number}" for change, number in counts.items()) or "Nothing changed.")
        say()
        if len(summaries) <= MOST_SPACES:
            _show_findings(summary)
    if summaries:
        calls = counted(usage["model_calls"], "model call")
        extra = [
            f"{usage[name]:,} {name.replace('_', ' ')}"
            for name in ("tokens", "cached_answers", "rejected_answers")
            if usage[name]
        ]
        carried = sum(summary["nights"][-1].get("carried_over", 0) for summary in summaries)
        say(
            ", ".join([calls, *extra, *[f"{carried} carried over"] * bool(carried)])
            + ". `--json` and GET /nights give every change.",
            "dim",
        )


def show_forecast(run: Run, forecasts: list[Forecast]) -> None:
    if not forecasts:
        say("Nothing would run.")
        return
    rows = [
        (
            f.space,
            len(f.nights),
            f"{f.nights[0]} to {f.nights[-1]}" if f.nights else "",
            f.redo_from or "",
            f.fresh,
            f.model_calls,
        )
        for f in forecasts
    ]
    table("", ["Space", "Nights", "Days", "Redo from", "Fresh memories", "Likely model calls"], rows)
    limit = (
        f"A run stops at {run.settings.max_model_calls} model calls."
        if run.has_model
        else "The local reasoner calls no model."
    )
    say(f"{limit} Nothing was written.", "dim")


def _show_findings(summary: SpaceSummary) -> None:
    verdicts = [(n["night"], c) for n in summary["nights"] for c in n["changes"] if c["change"] in VERDICTS]
    _some(
        "Beliefs",
        ["Night", "Change", "Memory"],
        [(day, c["change"], _why(c)) for day, c in reversed(verdicts)],
        MOST_OTHERS,
    )
    patterns = [(f"{p['confidence']:.2f}", p["content"]) for p in summary["patterns"]]
    _some("Patterns", ["Confidence", "Pattern"], patterns, MOST_PATTERNS)
    _some(
        "Open intentions",
        ["Due", "Intention"],
        [(i["due"] or "", i["content"]) for i in summary["intentions"]],
        MOST_OTHERS,
    )
    _some(
        "Timelines", ["Entries", "Timeline"], [(t["evidence"], t["content"]) for t in summary["timelines"]], MOST_OTHERS
    )


def _why(change: Change) -> str:
    other = f"\n→ {change['other']['content']}" if "other" in change else ""
    return f"{shorten(change['content'], 160, placeholder='…')}{other}\n{change['reason']}"


def _some(title: str, columns: list[str], rows: Sequence[Sequence[object]], most: int) -> None:
    if rows:
        table(f"{title} ({most} of {len(rows)})" if len(rows) > most else title, columns, rows[:most])
