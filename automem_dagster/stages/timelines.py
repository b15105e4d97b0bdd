"""`timelines`: a narrative arc for each cluster, and for each chain of revisions that no cluster tells."""

from collections.abc import Iterable

from automem_core.memory import Memory, in_time_order
from automem_core.records import Row
from automem_dagster.reasoner.local.narration import narrate
from automem_dagster.reasoner.local.reasoner import METHOD
from automem_dagster.reasoner.local.themes import theme_of
from automem_dagster.stages.clusters import clusters_touched
from automem_dagster.stages.night import Night, Outcome, derived_id
from automem_dagster.stages.patterns import confidence_of, shared_tags
from automem_dagster.stages.run import digest


def build_timelines(night: Night) -> Outcome:
    touched = night.latest("timelines", "timeline", cites=night.changed)
    touched |= night.latest("timelines", "timeline", subject=night.changed)
    loose = [id for row in touched.values() if not row.about for id in row.evidence]
    chains = _chains(night, [*loose, *(id for id, memory in night.memories(night.changed).items() if _links(memory))])
    holding = night.latest("embed_clusters", "cluster", cites=[memory.id for chain in chains for memory in chain])
    clusters = clusters_touched(night, also=[*holding, *(row.about for row in touched.values())])

    arcs: dict[str, tuple[str, list[Memory]]] = {}
    for cluster in clusters:
        entries = _with_revisions(night, cluster.evidence) if cluster.is_live else []
        arcs[derived_id("timeline", cluster.subject)] = (cluster.subject, entries)
    told = {memory.id for _, entries in arcs.values() for memory in entries}
    arcs |= {derived_id("timeline", chain[0].id): ("", chain) for chain in chains if chain[0].id not in told}

    before = touched | night.latest("timelines", "timeline", subject=list(arcs))
    before |= {id: row for id, row in night.latest("timelines", "timeline", cites=told).items() if not row.about}
    # A chain's own timeline ends when a cluster's takes it in, or when it has a new first link.
    arcs |= {id: ("", []) for id, row in before.items() if not row.about and id not in arcs}
    return Outcome(
        [row for id, (about, entries) in arcs.items() if (row := _timeline(night, id, about, entries, before.get(id)))]
    )


def _timeline(night: Night, id: str, about: str, entries: list[Memory], before: Row | None) -> Row | None:
    ids = tuple(entry.id for entry in entries)
    days = {night.run.calendar.local(entry.timestamp).date() for entry in entries}
    is_arc = len(days) > 1 or (len(entries) > 1 and any(map(_links, entries)))
    if not is_arc or night.was_rejected("timeline", ids):
        if before and before.is_live:
            return night.retired(before, "It is part of another now, or too little is left.")
        return None
    signature = digest([(entry.id, entry.text, entry.timestamp, entry.standing.successor) for entry in entries])
    if before and before.is_live and before.signature == signature and not before.withdrawn:
        return None
    theme = theme_of(entries, night.commonness(entries[0].classification))
    return night.row(
        "timeline",
        id,
        entries[0].classification,
        about=about,
        status="reinforced" if before and before.is_live else "written",
        reason=f"{len(entries)} memories on {len(days)} days." if len(days) > 1 else "A belief was revised.",
        title=", ".join(theme),
        text=narrate(entries, theme, night.run.calendar),
        evidence=ids,
        rests_on=ids,
        signature=signature,
        span=(entries[0].timestamp, entries[-1].timestamp),
        method=METHOD,
        confidence=confidence_of(entries, night.end),
        tags=shared_tags(entries),
    )


def _chains(night: Night, ids: Iterable[str]) -> list[list[Memory]]:
    chains = {chain[0].id: chain for id in ids if len(chain := _with_revisions(night, [id])) > 1}
    return list(chains.values())


def _with_revisions(night: Night, ids: Iterable[str]) -> list[Memory]:
    """These memories and every link of their chains, within their classification, oldest first."""
    found = frontier = night.memories(ids)
    while frontier:
        linked = {id: memory.classification for memory in frontier.values() for id in _links(memory) if id not in found}
        frontier = {id: memory for id, memory in night.memories(linked).items() if memory.classification == linked[id]}
        found = found | frontier
    return sorted((m for m in found.values() if m.standing.closed_as != "merged" and not m.echo), key=in_time_order)


def _links(memory: Memory) -> list[str]:
    onward = memory.standing.successor if memory.standing.closed_as != "merged" else None
    return [*memory.standing.predecessors, *filter(None, [onward])]
