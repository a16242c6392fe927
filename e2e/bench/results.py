"""The figures of a speed benchmark, as a JSON file that is rewritten after every round."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from bench.figures import Figures
from harness import paths

VERSION = 1
DEFAULT_PATH = paths.REPOSITORY / "dist/speed.json"


@dataclass
class Series:
    """The rounds of one load. Those of the two brokers pair up, by when they ran."""

    klamm: list[Figures] = field(default_factory=list)
    kafka: list[Figures] = field(default_factory=list)
    # Kafka's, which do not count.
    warm_up: list[Figures] = field(default_factory=list)
    # By broker, those that were run again because the hypervisor had taken the cores away.
    disturbed: dict[str, list[Figures]] = field(default_factory=dict)


@dataclass
class Results:
    machine: str
    series: dict[str, Series] = field(default_factory=dict)
    floor: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(path.read_text())
        if stored.get("version") != VERSION:
            raise ValueError(f"{path} has the format {stored.get('version')}, and this program reads {VERSION}")
        series = {name: Series(**each) for name, each in stored["series"].items()}
        return cls(stored["machine"], series, stored["floor"])

    def write(self, path: Path) -> None:
        rounded = json.loads(json.dumps(asdict(self)), parse_float=lambda digits: round(float(digits), 4))
        text = json.dumps({"version": VERSION, **rounded}, indent=1)
        # One line for each round.
        text = re.sub(r"\{[^{}\[\]]+\}", lambda flat: " ".join(flat[0].split()), text)
        path.parent.mkdir(parents=True, exist_ok=True)
        # An interruption must not leave half a file.
        draft = path.with_name(f"{path.name}.new")
        draft.write_text(text + "\n")
        draft.replace(path)
