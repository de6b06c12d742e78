"""The manual's pages, as a Markdown renderer sees them: code blocks, links and anchors."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    """`mark` and `detail` come from a comment `<!-- mark: detail -->` just above it."""

    place: str
    language: str
    text: str
    mark: str
    detail: str


def tokens(page: Path) -> list[Any]:
    return list(MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8")))


def blocks(page: Path) -> Iterator[Block]:
    above = ""
    for token in tokens(page):
        if token.type in ("fence", "code_block"):
            comment = re.fullmatch(r"<!-- (.+?): (.+) -->", above.strip())
            mark, detail = comment.groups() if comment else ("", "")
            place = f"{page.relative_to(ROOT)}:{token.map[0] + 1}"
            yield Block(place, token.info, token.content, mark, detail)
        above = token.content if token.type == "html_block" else ""


def links(page: Path) -> list[str]:
    """The targets of its links and pictures, but for those on the web."""
    inline = [child for token in tokens(page) for child in token.children or []]
    targets = [child.attrGet("href") or child.attrGet("src") for child in inline]
    return [target for target in targets if target and "://" not in target]


def anchors(page: Path) -> Iterator[str]:
    """As GitHub makes them from the headings."""
    seen: Counter[str] = Counter()
    parsed = tokens(page)
    for opening, title in zip(parsed, parsed[1:]):
        if opening.type == "heading_open":
            text = "".join(child.content for child in title.children)
            name = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1
