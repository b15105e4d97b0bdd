"""Edges that agents write, the superseding ones among them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from automem_api.access import Access
from automem_api.reading import Reader
from automem_api.service import Service
from automem_api.wire.bodies import Association
from automem_core.errors import AutomemError, BadInput, NotFound
from automem_core.ledger import Ledger
from automem_core.memory import Memory
from automem_core.records import SUPERSEDING, Edge, edge_id

# What AutoMem's client sends when it supersedes in four calls.
SUPERSEDING_STRENGTH = 0.9


def associate(service: Service, access: Access, associations: Sequence[Association]) -> list[AutomemError | None]:
    """For each, why it was refused, or None. One refusal does not stop the others."""
    refusals: list[AutomemError | None] = []
    with service.writing(access) as (ledger, reader):
        for association in associations:
            try:
                _associate(ledger, Reader(ledger.tx, access.clearance, reader.at), association)
                refusals.append(None)
            except (BadInput, NotFound) as refusal:
                refusals.append(refusal)
    return refusals


def _associate(ledger: Ledger, reader: Reader, association: Association) -> None:
    if association.memory1_id == association.memory2_id:
        raise BadInput("memory2_id: a memory cannot be associated with itself")
    source, target = reader.one(association.memory1_id), reader.one(association.memory2_id)
    if association.type in SUPERSEDING:
        stated_only(source, "superseded")
        if any(
            link.id == target.id and link.standing.closed_as == "superseded" for link in reader.ancestors_of(source)
        ):
            raise BadInput("memory2_id: it is an earlier link of this chain, which would become a loop")
        # AutoMem's client leaves this mark when it supersedes. Without it, one memory may well evolve into two.
        if "superseded_by" in source.metadata and source.standing.closed_as == "superseded":
            head = [source, *reader.successors_of(source)][-1]
            if not head.derivation and target.id not in {link.id for link in (head, *reader.ancestors_of(head))}:
                supersede(ledger, head, target, association.type, association.properties)
                return
    link(ledger, source, association.type, target, association.strength, association.properties)


def link(
    ledger: Ledger, source: Memory, type: str, target: Memory, strength: float, properties: dict[str, Any]
) -> None:
    edge = Edge(
        space=source.space,
        id=edge_id(source.id, type, target.id),
        source=source.id,
        type=type,
        target=target.id,
        strength=strength,
        classification=max(source.classification, target.classification),
        at=max(source.t_valid, target.t_valid),
        properties=properties,
    )
    ledger.tx.put([edge])
    if type in SUPERSEDING:
        ledger.note("closed", source.id, edge.at, id=f"closed {edge.id}")
    ledger.settle([source.id, target.id])


def supersede(ledger: Ledger, old: Memory, new: Memory, relation: str, properties: dict[str, Any]) -> None:
    # On the memory as well as the edge, so that it stays closed if its successor is deleted.
    (old,) = ledger.tx.find(Memory, id=old.id)
    taken_over = max(old.t_valid, new.t_valid)
    ledger.save([replace(old, t_invalid=min(taken_over, old.t_invalid or taken_over))])
    link(ledger, old, relation, new, SUPERSEDING_STRENGTH, properties)
    ledger.settle_derived_from([old.id])


def stated_only(memory: Memory, action: str) -> Memory:
    if memory.derivation:
        raise BadInput(
            f"This {memory.type} was inferred from its evidence and cannot be {action}. "
            "Change the evidence, or delete it to reject it."
        )
    return memory
