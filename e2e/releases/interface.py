"""What manifests, values files and scripts rely on, and which changes to it would break one of them."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from harness import paths
from releases import names

Schema = dict[str, Any]

PROGRAMS = ("klamm-broker", "klamm-operator", "kubectl-klamm")
PROSE = ("$schema", "description", "title")
OPEN = "x-kubernetes-preserve-unknown-fields"
RULES = "x-kubernetes-validations"
OPTION = re.compile(r"^ {2,6}(?:(-\w), )?(--[\w-]+)(\[?[ =]\[?<)?", re.MULTILINE)


def current() -> dict[str, Any]:
    """`offers` must all stay, `demands` may only get fewer, and each of `schemas` must take what it took."""
    offers = names.offers()
    demands: list[str] = []
    schemas = {"values.yaml": _bare(json.loads((paths.REPOSITORY / "helm/klamm/values.schema.json").read_text()))}
    for path in sorted((paths.REPOSITORY / "crds").glob("kafka*.yaml")):
        crd = yaml.load(path.read_text(), yaml.CSafeLoader)["spec"]
        known = crd["names"]
        kind = known["kind"]
        offers += [f"{kind} is {crd['scope']}, in {crd['group']}"]
        offers += [f"{kind} answers to {it}" for it in (known["plural"], *known["shortNames"], *known["categories"])]
        for version in (each for each in crd["versions"] if each["served"]):
            offers += [f"{kind} {version['name']} has /{name}" for name in version["subresources"]]
            schema = _bare(version["schema"]["openAPIV3Schema"])
            assert schemas.setdefault(kind, schema) == schema, f"{kind}'s versions differ, so record each by itself"
    for program in PROGRAMS:
        for command, page in _help_pages(paths.broker().with_name(program), []):
            offers += [f"{command}{offer}" for offer in offers_of(page)]
            demands += [f"{command} needs {demand}" for demand in demands_of(page)]
    return {"offers": offers, "demands": demands, "schemas": schemas}


def breaks(released: dict[str, Any], now: dict[str, Any]) -> list[str]:
    found = [f"gone: {offer}" for offer in released["offers"] if offer not in now["offers"]]
    is_new = set(now["demands"]) - set(released["demands"])
    # A new command can demand what it likes.
    found += [f"new: {demand}" for demand in sorted(is_new) if demand.partition(" needs ")[0] in released["offers"]]
    for name, schema in released["schemas"].items():
        found += narrowings(name, schema, now["schemas"].get(name))
    return found


def narrowings(path: str, old: Schema | bool, new: Schema | bool | None) -> Iterator[str]:
    """Each way in which `new` refuses, drops or changes a value that `old` took. What cannot be told counts."""
    if old is False or new is True:
        return
    if new is None or new is False:
        yield f"{path} is gone"
        return
    before: Schema = {} if old is True else old
    for keyword in new.keys() | ({"default", OPEN} & before.keys()):
        if not _still_takes(keyword, before, new):
            yield f"{path}: {keyword} was {before.get(keyword)}, and is {new.get(keyword)}"
    for name, field in before.get("properties", {}).items():
        yield from narrowings(f"{path}.{name}", field, new.get("properties", {}).get(name))
    for name, part in before.get("definitions", {}).items():
        yield from narrowings(f"{path}#{name}", part, new.get("definitions", {}).get(name))
    for keyword, step in (("items", "[]"), ("additionalProperties", ".*")):
        if keyword in before or keyword in new:
            yield from narrowings(
                path + step, before.get(keyword, True), new.get(keyword, True if new.get(OPEN) else None)
            )


def _still_takes(keyword: str, old: Schema, new: Schema) -> bool:
    before: Any = old.get(keyword)
    after: Any = new.get(keyword)
    if before == after or keyword in ("properties", "definitions", "items", "additionalProperties"):
        return True
    if keyword in ("required", RULES):
        return set(after) <= set(before or [])
    if keyword in (OPEN, "x-kubernetes-int-or-string"):
        return bool(after)
    if before is None or after is None:
        return False
    if keyword == "enum":
        return all(choice in after for choice in before)
    if keyword.startswith(("min", "max")):
        return bool(after <= before if keyword.startswith("min") else after >= before)
    return (keyword, before, after) in (("type", "integer", "number"), ("format", "int32", "int64"))


def _bare(schema: Any) -> Any:
    """Without what only people read."""
    if not isinstance(schema, dict):
        return schema
    bare = {keyword: value for keyword, value in schema.items() if keyword not in PROSE}
    for keyword in bare.keys() & {"properties", "definitions"}:
        bare[keyword] = {name: _bare(field) for name, field in bare[keyword].items()}
    for keyword in bare.keys() & {"items", "additionalProperties"}:
        bare[keyword] = _bare(bare[keyword])
    if RULES in bare:
        bare[RULES] = [each["rule"] for each in bare[RULES]]
    return bare


def _help_pages(program: Path, words: list[str]) -> Iterator[tuple[str, str]]:
    # Help shows the value of a variable that is set.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("KLAMM_")}
    page = subprocess.run([program, *words, "--help"], capture_output=True, text=True, check=True, env=plain).stdout
    yield " ".join([program.name, *words]), page
    listed = page.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for command in re.findall(r"^  ([\w-]+)", listed, re.MULTILINE):
        if command != "help":
            yield from _help_pages(program, [*words, command])


def offers_of(page: str) -> Iterator[str]:
    """From a page of clap's help. Each goes on from the command's name."""
    yield ""
    options = list(OPTION.finditer(page))
    for option, following in zip(options, [*options[1:], None], strict=True):
        short, name, takes_value = option.groups()
        about = page[option.end() : following.start() if following else None]
        yield f" {name}" + (" VALUE" if takes_value else "")
        if short:
            yield f" {short} is {name}"
        yield from (f" {name} reads {variable}" for variable in re.findall(r"\[env: (\w+)=", about))
        # One with a space in it is prose.
        yield from (f" {name} defaults to {value}" for value in re.findall(r"\[default: (\S+)\]", about))
        inline = "".join(re.findall(r"\[possible values: ([^\]]+)\]", about)).replace(",", "").split()
        listed = re.findall(r"^ +- ([\w-]+)", about.partition("Possible values:")[2], re.MULTILINE)
        yield from (f" {name} takes {value}" for value in inline + listed)


def demands_of(page: str) -> list[str]:
    """What the usage line has outside square brackets: options by their names, and arguments by their places."""
    usage = re.sub(r"\[[^\]]*\]", "", page.partition("Usage: ")[2].partition("\n")[0])
    usage = re.sub(r"(--[\w-]+) <[^<>]*>", r"\1", usage)
    parts = re.findall(r"<[^<>]*>|--[\w-]+", usage)
    places = iter(range(1, len(parts) + 1))
    # One of several options is a demand that no further choice makes harder to meet.
    return [
        part if part.startswith("--") else "one of some options" if "--" in part else f"argument {next(places)}"
        for part in parts
    ]
