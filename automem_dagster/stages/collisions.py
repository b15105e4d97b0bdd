"""`cross_domain_patterns`: finds Patterns that are alike in behaviour and far apart in subject."""

from collections.abc import Callable, Sequence

from automem_core.embedding import Vector, likeness, matrix
from automem_core.records import Row
from automem_dagster.stages.night import Night, Outcome, derived_id
from automem_dagster.stages.run import digest

# Both on the scale of `likeness`, so that they hold for any embedder.
ALIKE_IN_BEHAVIOUR = 0.55
APART_IN_SUBJECT = 0.35
MOST_PATTERNS = 5
EVIDENCE_PER_PATTERN = 10
# An analogy is less sure than what it joins.
CONFIDENCE_SHARE = 0.8


def sweep(night: Night) -> Outcome:
    changed = [row.subject for row in night.upstream if row.kind == "pattern"]
    if not (changed or night.docket.waiting or night.events):
        return Outcome()
    behaviours = night.latest("cross_domain_patterns", "behaviour")
    found = night.latest(
        "patterns",
        "pattern",
        subject=[*changed, *night.docket.waiting, *(id for id, row in behaviours.items() if row.text)],
    )
    patterns = night.in_order(row for row in found.values() if row.is_live and not row.withdrawn)

    rows = []
    for pattern in patterns:
        if row := _restatement(night, pattern, behaviours.get(pattern.subject)):
            behaviours[pattern.subject] = row
            rows.append(row)
    behaving = [p for p in patterns if (row := behaviours.get(p.subject)) and row.text and not row.withdrawn]

    before = night.live("cross_domain_patterns", "pattern")
    for group in gather(behaving, _collider(night, behaving, behaviours)):
        ids = {pattern.subject for pattern in group}
        overlapping = [id for id, row in before.items() if len(ids.intersection(row.patterns)) > 1]
        known = before.pop(overlapping[0]) if overlapping else None
        rows += _collision(night, group, [behaviours[pattern.subject] for pattern in group], known)
    return Outcome(rows + [night.retired(row, "Its Patterns no longer collide.") for row in before.values()])


def gather(patterns: Sequence[Row], collide: Callable[[Row, Row], bool]) -> list[list[Row]]:
    """Groups in which every pair collides. Each Pattern joins the first that will have it."""
    groups: list[list[Row]] = []
    for pattern in patterns:
        fitting = (g for g in groups if len(g) < MOST_PATTERNS and all(collide(pattern, member) for member in g))
        if group := next(fitting, None):
            group.append(pattern)
        else:
            groups.append([pattern])
    return [group for group in groups if len(group) > 1]


def _restatement(night: Night, pattern: Row, before: Row | None) -> Row | None:
    signature = digest(pattern.text)
    if before and before.signature == signature and not before.withdrawn:
        return None
    evidence = night.current(pattern.evidence)
    ruling = night.docket.ask(pattern.subject, pattern.classification, lambda r: r.restate(pattern, evidence))
    if not ruling:
        return None
    row = night.row("behaviour", pattern.subject, pattern.classification, signature=signature, method=ruling.method)
    if behaviour := ruling.found:
        fields = {"title": behaviour.axis, "conflict": behaviour.opposite, "rests_on": pattern.rests_on}
        return night.following(row, **fields, **night.embedded(behaviour.statement))
    # The local reasoner is free to ask again, so its "nothing" is kept only where it replaces something.
    return row if night.docket.goes_to_model(pattern.classification) or (before and before.text) else None


def _collider(night: Night, patterns: Sequence[Row], behaviours: dict[str, Row]) -> Callable[[Row, Row], bool]:
    subjects: dict[str, Vector] = {}
    for pattern in patterns:
        if evidence := night.memories(pattern.evidence[-EVIDENCE_PER_PATTERN:]):
            subjects[pattern.subject] = matrix([memory.vector for memory in evidence.values()]).mean(axis=0)

    def collide(a: Row, b: Row) -> bool:
        if a.classification != b.classification or not {a.subject, b.subject} <= subjects.keys():
            return False
        one, other = behaviours[a.subject], behaviours[b.subject]
        if likeness(subjects[a.subject] @ subjects[b.subject], night.run.baseline) > APART_IN_SUBJECT:
            return False
        if one.title or other.title:  # The local reasoner names the axis.
            return one.title == other.title
        ways = matrix([one.vector, other.vector])
        return bool(likeness(ways[0] @ ways[1], night.run.baseline) >= ALIKE_IN_BEHAVIOUR)

    return collide


def _collision(night: Night, group: list[Row], behaviours: list[Row], before: Row | None) -> list[Row]:
    ids, classification = tuple(pattern.subject for pattern in group), group[0].classification
    signature = digest(ids, [behaviour.text for behaviour in behaviours])
    evidence = tuple(id for pattern in group for id in pattern.evidence[-EVIDENCE_PER_PATTERN:])
    support = {"evidence": evidence, "confidence": round(CONFIDENCE_SHARE * min(p.confidence for p in group), 3)}
    if before and before.signature == signature and not before.withdrawn:
        if evidence == before.evidence:
            return []
        return [night.following(before, status="reinforced", reason="Its Patterns have new evidence.", **support)]

    retired = [night.retired(before, "Its Patterns have nothing in common now.")] if before else []
    declined = derived_id("declined", signature)
    was_declined = night.latest("cross_domain_patterns", "declined", subject=[declined])
    if was_declined or night.was_rejected("collision", evidence):
        return retired
    if not (ruling := night.docket.ask(declined, classification, lambda r: r.collide(group, behaviours))):
        return []
    if not (collision := ruling.found):
        return [*retired, night.row("declined", declined, classification, patterns=ids, method=ruling.method)]
    row = night.row(
        "pattern",
        before.subject if before else derived_id("collision", *ids[:2]),
        classification,
        status="restated" if before else "written",
        reason=f"It joins {len(group)} Patterns that are far apart in subject.",
        title=" / ".join(pattern.title for pattern in group),
        patterns=ids,
        rests_on=tuple(dict.fromkeys((*ids, *(id for pattern in group for id in pattern.rests_on)))),
        conflict=collision.conflict,
        signature=signature,
        method=ruling.method,
        **support,
        **night.embedded(collision.statement),
    )
    return [row]
