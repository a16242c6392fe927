"""What the README and the docs point at is there."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.docs import PAGES, code_blocks
from harness.paths import REPOSITORY

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_links_lead_to_a_file_and_a_heading(page: Path) -> None:
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


@each_page
def test_make_targets_exist(page: Path) -> None:
    targets = set(re.findall(r"^([a-z0-9-]+):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE))
    blocks = "\n".join(code_blocks(page, "sh"))
    commands = [*re.findall(r"`([^`]+)`", prose(page)), *blocks.splitlines()]
    named = {found[1] for command in commands if (found := re.match(r"(?:\w+=\S+ )*make ([a-z][a-z0-9-]*)", command))}
    assert named - targets == set()


@each_page
def test_paths_in_the_repository_exist(page: Path) -> None:
    named = re.findall(r"(?<![\w/.-])(?:broker|operator|e2e|helm|manifests|crds)/[\w./-]*\w", page.read_text())
    assert [path for path in named if not (REPOSITORY / path).exists()] == []


@each_page
def test_commands_are_valid_shell(page: Path) -> None:
    for block in code_blocks(page, "sh"):
        parsed = subprocess.run(["bash", "-n"], input=block, capture_output=True, text=True, check=False)
        assert parsed.returncode == 0, block + parsed.stderr


def test_the_readme_lists_every_page() -> None:
    readme, *pages = PAGES
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []
