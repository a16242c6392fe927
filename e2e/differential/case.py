"""One conversation with both clusters, which a generator leads.

A generator is written against Kafka's answers. It draws what is valid from `dice`, and names what could be otherwise
with `pick`. It runs once as it stands, and once for each such variant.
"""

import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from differential.compare import Comparison, Dictionary, Mismatch
from differential.differences import explain
from differential.side import HUNG_UP, Line, Side
from harness.schemas import Fields
from harness.wait import PATIENCE

T = TypeVar("T")

NODES = (1, 2, 3)
AS_STRANGER = "caller: stranger"

# These change nothing, so they are repeated while one cluster may only be slower than the other.
_READS = re.compile(r"Describe.*|List.*|.*Describe|Metadata|Fetch|OffsetFetch|OffsetForLeaderEpoch|FindCoordinator")
_GENERATED_NAME = re.compile(r"\bcase\d+-")


@dataclass
class Twins:
    klamm: Side
    kafka: Side
    # The versions that Klamm advertises.
    versions: dict[str, range]
    # How long a read may go on differing.
    patience: float = 20
    dictionary: Dictionary = field(default_factory=Dictionary)
    cases: int = 0
    requests: int = 0
    # Topics that cases share, by what they are for.
    stock: dict[str, Any] = field(default_factory=dict)
    # The deliberate differences that were met.
    excused: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class PerSide:
    """A value that must be made for each cluster. `make` gets the side, and a translator of Kafka's values."""

    make: Callable[[Side, Callable[[str, Any], Any]], object]


class EndOfCase(Exception):
    """Nothing more can be compared."""

    def __init__(self, *, has_diverged: bool) -> None:
        self.has_diverged = has_diverged


class Unlike(AssertionError):
    def __init__(self, api: str, mismatches: list[Mismatch]) -> None:
        # Where an error differs, so does everything beside it.
        telling = [each for each in mismatches if each.path.endswith(("ErrorCode", "HungUp"))] or mismatches
        self.lines = [_GENERATED_NAME.sub("", f"{api}: {each}") for each in telling]
        super().__init__("\n".join(self.lines))


class Case:
    def __init__(self, twins: Twins, api: str, version: int, variant: str, seed: int) -> None:
        self.twins, self.api, self.version, self.variant = twins, api, version, variant
        self.dice = random.Random(f"{seed} {api} {version} {variant}")
        self.variants: list[str] = []
        twins.cases += 1
        self._prefix = f"case{twins.cases}-"
        self._borrowed = {self._prefix}

    def name(self, label: str) -> str:
        """A name that no other case uses."""
        return self._prefix + label

    def borrow(self, name: str) -> None:
        """Lets a name from another case show in the lists that are compared."""
        self._borrowed.update(_GENERATED_NAME.findall(name))

    def pick(self, what: str, usual: T, /, *others: Any, **named: Any) -> T:
        """`usual`, unless this run is about one of the others."""
        options: dict[str, T] = {f"{what}: {other!r:.60}": other for other in others}
        options |= {f"{what}: {label.replace('_', ' ')}": other for label, other in named.items()}
        self.variants += [label for label in options if label not in self.variants]
        return options.get(self.variant, usual)

    def maybe(self, what: str) -> bool:
        """True only in the run that is about this."""
        self.variants += [what] * (what not in self.variants)
        return self.variant == what

    def any_node(self) -> int:
        return self.dice.choice(NODES)

    def send(self, to: int | Line, /, **fields: object) -> Fields:
        """Sends the API and version that the case is about."""
        if isinstance(to, int) and self.maybe(AS_STRANGER):
            self.begin(Line(to, "stranger"), self.api, self.version, fields)()
            raise EndOfCase(has_diverged=False)
        return self.ask(to, self.api, self.version, **fields)

    def ask(self, to: int | Line, api: str, version: int | None = None, /, **fields: object) -> Fields:
        """Sends any API, at its newest version unless told. Returns Kafka's answer once Klamm's is the same."""
        line = Line(to) if isinstance(to, int) else to
        version = self.twins.versions[api][-1] if version is None else version
        has_effect = fields.get("SessionEpoch", -1) not in (-1, 0) or fields.get("AllowAutoTopicCreation")
        may_repeat = _READS.fullmatch(api) and not has_effect
        deadline, pause = time.monotonic() + self.twins.patience, 0.01
        while True:
            try:
                return self.begin(line, api, version, fields)()
            except Unlike:
                if not may_repeat or time.monotonic() > deadline:
                    raise
            time.sleep(pause)
            pause *= 2

    def until(self, holds: Callable[[Fields], object], to: int, api: str, /, **fields: object) -> None:
        """Asks each cluster by itself until its answer satisfies `holds`. Nothing is compared."""
        for side in (self.twins.kafka, self.twins.klamm):
            deadline, pause = time.monotonic() + PATIENCE, 0.002
            while not holds(answer := side.ask(to, api, self.twins.versions[api][-1], **self._for(side, fields))):
                assert time.monotonic() < deadline, f"{side.name} still answers {api} with {answer}"
                time.sleep(pause)
                pause = min(2 * pause, 0.1)

    def begin(self, line: Line, api: str, version: int, fields: Fields) -> Callable[[], Fields]:
        """For a request that waits for another. Returns what reads and compares the answers."""
        twins = self.twins
        twins.requests += 1
        readers = [side.send(line, api, version, self._for(side, fields)) for side in (twins.klamm, twins.kafka)]

        def finish() -> Fields:
            ours, theirs = (read() for read in readers)
            mismatches = list(Comparison(api, twins.dictionary, self._is_foreign).of(ours, theirs))
            verdict = explain(api, version, self.variant, ours, mismatches)
            twins.excused |= verdict.excuses
            if verdict.unexplained:
                raise Unlike(api, verdict.unexplained)
            if verdict.has_diverged or theirs is HUNG_UP:
                raise EndOfCase(has_diverged=verdict.has_diverged)
            return theirs

        return finish

    def _is_foreign(self, name: str) -> bool:
        return not self._borrowed.issuperset(_GENERATED_NAME.findall(name))

    def _for(self, side: Side, fields: Fields) -> Fields:
        translate = self.twins.dictionary.to_ours if side is self.twins.klamm else lambda _, value: value

        def resolve(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: resolve(inner) for name, inner in value.items()}
            if isinstance(value, list):
                return [resolve(inner) for inner in value]
            return value.make(side, translate) if isinstance(value, PerSide) else value

        resolved: Fields = resolve(translate("", fields))
        return resolved


Generator = Callable[[Case], None]
GENERATORS: dict[str, Generator] = {}


def generates(*apis: str) -> Callable[[Generator], Generator]:
    def register(generator: Generator) -> Generator:
        GENERATORS.update(dict.fromkeys(apis, generator))
        return generator

    return register
