"""What each SLEEP_QUALITY lets a night do."""

from dataclasses import dataclass

from automem_core.records import Stage
from automem_core.settings import SleepQuality


@dataclass(frozen=True)
class Quality:
    # How many items each stage may put to the chat model in one night, for one space. A stage that is not listed
    # uses the local reasoner, which costs nothing and so has no cap.
    caps: dict[Stage, int]
    skipped: tuple[Stage, ...] = ()


QUALITIES: dict[SleepQuality, Quality] = {
    "basic": Quality({}, skipped=("cross_domain_patterns",)),
    "budget": Quality({"induced_schemas": 20}),
    "normal": Quality({"reconciled_beliefs": 40, "induced_schemas": 30, "intentions": 5, "cross_domain_patterns": 25}),
    "ultimate": Quality(
        {"reconciled_beliefs": 200, "induced_schemas": 150, "intentions": 25, "cross_domain_patterns": 125}
    ),
}
