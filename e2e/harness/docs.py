"""The README, the pages under docs/, and their examples."""

import re
import textwrap
from pathlib import Path

from harness.paths import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]


def code_blocks(page: Path, language: str) -> list[str]:
    return [textwrap.dedent(block) for block in re.findall(rf"```{language}\n(.*?) *```", page.read_text(), re.DOTALL)]


def commands(page: str, words: str) -> str:
    """The one block of shell commands in `docs/<page>` that has these words."""
    [block] = (each for each in code_blocks(DOCS / page, "sh") if words in each)
    return block
