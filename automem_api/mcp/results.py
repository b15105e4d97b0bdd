"""What a model is shown. Its context is dear, so a memory is one line and not its whole record."""

from collections.abc import Iterable

from automem_api.wire.replies import History, MemoryRecord


def line(memory: MemoryRecord) -> str:
    marks = [memory["timestamp"][:10], memory["type"]]
    if memory.get("inferred"):
        marks.append("inferred")
    if "t_invalid" in memory:
        marks.append(f"{memory.get('closed_as', 'valid until')} {memory['t_invalid'][:10]}")
    if "superseded_by" in memory:
        marks.append(f"now {memory['superseded_by']}")
    if memory.get("archived"):
        marks.append("pruned")
    if memory["tags"]:
        marks.append(f"tags: {' '.join(memory['tags'])}")
    # On one line, so that a memory's text cannot pass for another result.
    return " ".join(f"{memory['id']} [{', '.join(marks)}] {memory['content']}".split())


def listing(memories: Iterable[MemoryRecord], *notes: str | None) -> str:
    lines = [line(memory) for memory in memories] or ["No memories found."]
    return "\n".join([*lines, *filter(None, notes)])


def revisions(history: History) -> str:
    reasons = [f"{link['source']} was replaced: {link['reason']}" for link in history["links"] if link["reason"]]
    edits = [f"Until {edit['replaced_at'][:10]} it read: {edit['content']!r}" for edit in history["edits"]]
    return listing(history["history"], *reasons, *edits, f"Current: {history['current_id'] or 'none'}")
