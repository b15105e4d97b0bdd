"""`induced_schemas`: one statement for each new or changed cluster, or "no pattern"."""

from automem_core.derived import LEAST_EVIDENCE
from automem_core.records import Row
from automem_dagster.stages.clusters import clusters_touched
from automem_dagster.stages.night import Night, Outcome
from automem_dagster.stages.run import digest


def induce(night: Night) -> Outcome:
    clusters = clusters_touched(night, also=night.docket.waiting)
    before = night.latest("induced_schemas", "schema", subject=[cluster.subject for cluster in clusters])
    night.memories(id for cluster in clusters for id in cluster.evidence)
    return Outcome([row for cluster in clusters if (row := _schema(night, cluster, before.get(cluster.subject)))])


def _schema(night: Night, cluster: Row, before: Row | None) -> Row | None:
    members = night.current(cluster.evidence) if cluster.is_live else []
    ids = tuple(member.id for member in members)
    signature = digest([(member.id, member.text) for member in members])

    def no_pattern(reason: str, **fields: str) -> Row:
        return night.row("schema", cluster.subject, cluster.classification, status="retired", reason=reason, **fields)

    if objection := _objection(night, cluster, ids):
        return no_pattern(objection) if before and before.is_live else None
    if before and before.signature == signature and not before.withdrawn:
        return None
    commonness = night.commonness(cluster.classification)
    ruling = night.docket.ask(cluster.subject, cluster.classification, lambda r: r.induce(members, commonness))
    if not ruling:
        return None
    if not (schema := ruling.found):
        return no_pattern("The reasoner sees no pattern in its evidence.", signature=signature, method=ruling.method)
    return night.row(
        "schema",
        cluster.subject,
        cluster.classification,
        title=schema.title,
        text=schema.statement,
        evidence=schema.evidence,
        rests_on=schema.rests_on,
        signature=signature,
        method=ruling.method,
    )


def _objection(night: Night, cluster: Row, members: tuple[str, ...]) -> str | None:
    """Why the cluster is not worth putting to the reasoner."""
    if not cluster.is_live:
        return "Its evidence joined another Pattern."
    if len(members) < LEAST_EVIDENCE:
        return "Too little of its evidence still holds."
    return "A person rejected its like." if night.was_rejected("pattern", members) else None
