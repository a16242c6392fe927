"""What the manual says about compatibility, and the table in it that is generated."""

from differential.side import Side
from harness.paths import REPOSITORY
from harness.schemas import api_names

COMPATIBILITY = REPOSITORY / "docs/compatibility.md"
TOPICS = REPOSITORY / "docs/topics.md"

_HEAD = "| Key | API | Klamm | Apache Kafka |\n|---|---|---|---|\n"


def section(heading: str) -> str:
    return COMPATIBILITY.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def api_table(klamm: Side, kafka: Side) -> str:
    ours, theirs, names = _versions(klamm), _versions(kafka), api_names()
    keys = sorted((ours.keys() | theirs.keys()) & names.keys())
    return _HEAD + "".join(
        f"| {key} | {names[key]} | {ours.get(key, 'no')} | {theirs.get(key, 'no')} |\n" for key in keys
    )


def replace_api_table(table: str) -> None:
    old = section("APIs")
    COMPATIBILITY.write_text(COMPATIBILITY.read_text().replace(old, old.split(_HEAD)[0] + table))


def _versions(side: Side) -> dict[int, str]:
    bounds = {it["ApiKey"]: {it["MinVersion"], it["MaxVersion"]} for it in side.ask(1, "ApiVersions", 0)["ApiKeys"]}
    return {key: "-".join(map(str, sorted(ends))) for key, ends in bounds.items()}
