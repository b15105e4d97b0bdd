"""Following agents' edges out from the hits."""

from collections import defaultdict
from dataclasses import replace

from automem_api.reading import Reader
from automem_api.recall import ranking, weights
from automem_api.recall.hit import Hit, by_score
from automem_api.recall.request import RecallRequest
from automem_api.selection import Selection
from automem_core.records import Edge

Reach = dict[str, dict[str, tuple[float, Edge]]]


def expand(reader: Reader, hits: list[Hit], request: RecallRequest, selection: Selection) -> list[Hit]:
    """The hits and what lies within two hops of them, merged by score."""
    direct = {hit.memory.id: hit for hit in hits}
    scores = {id: hit.score for id, hit in direct.items()}
    seeds = {id: scores[id] for id in ranking.real_hits(scores) or ranking.best(scores, 1)}
    if not request.expand_respect_tags:
        selection = replace(selection, tags=())

    added, edges = [], _edges_near(reader, list(seeds), request)
    for id, by_seed in spread(seeds, edges, request.relation_limit).items():
        passed = sum(score for score, _ in by_seed.values())
        paths = [(edge, direct[seed]) for seed, (_, edge) in by_seed.items()]
        if id in direct:
            direct[id] = replace(direct[id], score=direct[id].score + passed, relation=passed, paths=paths)
            continue
        memory = reader.head_of(reader.one(id)) if selection.current_only else reader.one(id)
        if (
            memory.id not in direct
            and selection.admits(memory, reader.at)
            and memory.importance >= request.expand_min_importance
        ):
            added.append(Hit(memory, passed, "relation", relation=passed, paths=paths))
    for id in seeds:
        direct[id] = _as_bridge(direct[id], seeds, edges)
    return by_score([*direct.values(), *by_score(added)[: request.expansion_limit]])


def spread(seeds: dict[str, float], edges: list[Edge], most_edges: int) -> Reach:
    """For each memory reached, what each seed passes to it by its best path, and that path's last edge."""
    around: dict[str, list[tuple[str, Edge]]] = defaultdict(list)
    for edge in sorted(edges, key=lambda edge: edge.strength, reverse=True):
        around[edge.source].append((edge.target, edge))
        around[edge.target].append((edge.source, edge))
    reach: Reach = defaultdict(dict)
    for seed, score in seeds.items():
        frontier = {seed: score}
        for _ in range(weights.HOPS):
            reached = {}
            for here, held in frontier.items():
                for there, edge in around[here][:most_edges]:
                    passed = held * _carries(edge)
                    if there not in seeds and passed > reach[there].get(seed, (0.0,))[0]:
                        reach[there][seed], reached[there] = (passed, edge), passed
            frontier = reached
    return {id: by_seed for id, by_seed in reach.items() if by_seed}


def _carries(edge: Edge) -> float:
    return weights.HOP * (1 + edge.strength) / 2


def _as_bridge(hit: Hit, seeds: dict[str, float], edges: list[Edge]) -> Hit:
    """A hit that joins two others is a bridge too."""
    id = hit.memory.id
    joined = {other: edge for edge in edges if id in (edge.source, edge.target) for other in (edge.source, edge.target)}
    passed = [seeds[other] * _carries(edge) for other, edge in joined.items() if other in seeds and other != id]
    return replace(hit, score=max(hit.score, sum(passed)), relation=sum(passed)) if len(passed) > 1 else hit


def _edges_near(reader: Reader, seeds: list[str], request: RecallRequest) -> list[Edge]:
    edges: dict[str, Edge] = {}
    frontier, seen = seeds, set(seeds)
    for _ in range(weights.HOPS):
        # Edges that nights write have their own ways into recall, and would swamp these.
        found = [
            e for e in reader.edges_around(frontier) if e.owner is None and e.strength >= request.expand_min_strength
        ]
        edges |= {edge.id: edge for edge in found}
        frontier = list({end for edge in found for end in (edge.source, edge.target)} - seen)
        seen.update(frontier)
    return list(edges.values())
