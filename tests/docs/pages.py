"""The manual's pages, and the examples on them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PATHS = [ROOT / "README.md", ROOT / "benchmarks" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = {path: path.read_text(encoding="utf-8") for path in _PATHS}

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_CALL = re.compile(r"`((?:workspace|Workspace\(\))\.\w+\([^`]*\))`")


@dataclass(frozen=True)
class Example:
    line: int
    language: str
    text: str


def examples(page: Path) -> list[Example]:
    """The fenced blocks but those of output, and the Python calls that sentences quote, in the page's order."""
    text = PAGES[page]
    found = [(match.start(), *match.groups()) for match in _BLOCK.finditer(text) if match[1] != "text"]
    found += [(match.start(), "call", match[1]) for match in _CALL.finditer(text)]
    return [Example(text.count("\n", 0, start) + 1, language, body) for start, language, body in sorted(found)]


def name_of(page: Path) -> str:
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def prose(page: Path) -> str:
    """The page without its fenced blocks."""
    return _BLOCK.sub("", PAGES[page])
