import pytest

from automem_dagster.reasoner.local.behaviour import trait_of


@pytest.mark.parametrize(
    ("memories", "axis", "pole"),
    [
        (["Rehearsed the deploy on staging.", "Did a dry run of the release."], "preparation", 1),
        (["I packed for Oslo from a checklist.", "Dana checks her bags before leaving."], "preparation", 1),
        (["Never skips the dry run.", "I never ship without a checklist."], "preparation", 1),
        (["Never tests the backups.", "Skipped the dry run again."], "preparation", -1),
        (["I signed it without reading.", "Pushed straight to production."], "preparation", -1),
        (["Filed the return three weeks early.", "I bought the presents well in advance."], "timing", 1),
        (["I put off the essay again.", "Wrote the slides at the last minute."], "timing", -1),
        (["Swims at seven every morning.", "I took my usual route to the pool."], "routine", 1),
        (["I log every ride.", "Keeps a sleep diary."], "tracking", 1),
        (["I eyeballed the flour.", "Seasons the stew by feel."], "tracking", -1),
        (["Chose the simplest schema.", "I decluttered the attic."], "simplicity", 1),
        (["Wrote a script to rename the photos.", "I automated the invoices."], "automation", 1),
        (["Copied the figures by hand.", "I manually renamed the scans."], "automation", -1),
        (["Dana is careful with money.", "Bought the desk second-hand."], "thrift", 1),
        (["Splurged on a lens.", "I overspent at the fair."], "thrift", -1),
        (["Paired with Imran on the parser.", "I asked Ines for feedback."], "company", 1),
        (["Hiked the ridge alone.", "I tiled the bathroom by myself."], "company", -1),
    ],
)
def test_memories_show_a_way_of_behaving(memories: list[str], axis: str, pole: int) -> None:
    trait = trait_of(memories)
    assert trait
    assert (trait.axis, trait.pole) == (axis, pole)


def test_patterns_far_apart_in_subject_get_one_statement() -> None:
    deploys = trait_of(["Rehearses every deploy.", "Tested the rollback before the release.", "Deployed on Tuesday."])
    trips = trait_of(["Packs for trips from a checklist.", "Double-checked the train times."])
    assert deploys
    assert deploys == trips
    assert deploys.statement == "prepares and checks before acting"


@pytest.mark.parametrize(
    "memories",
    [
        [],
        ["Rehearsed the deploy."],
        ["I love jazz.", "I like early blues."],
        ["Spent $4 on coffee.", "I spent $5 on a latte."],
        ["Check the lock before writing.", "The worker checks the queue before it exits."],
        ["Backups are verified before upload.", "Migrations are tested before release."],
        ["I should do a dry run.", "I want to use a checklist."],
        ["Did you rehearse?", "Do you use a checklist?"],
        ["Never splurges.", "I did not overspend."],
        ["Rehearsed the talk.", "Rehearsed the demo.", "Gave the talk.", "Gave the demo.", "Wrote the notes."],
        ["Rehearsed the talk.", "Rehearsed the demo.", "Rehearsed the toast.", "Skipped the dry run.", "I winged it."],
    ],
)
def test_topics_rules_wishes_and_mixed_evidence_show_no_trait(memories: list[str]) -> None:
    assert trait_of(memories) is None
