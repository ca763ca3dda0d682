"""Find places in a Markdown file. It is parsed only to learn line numbers, and is never rendered back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Block(NamedTuple):
    """Lines `start` up to `end`, counted from 0, less any blank lines at the end."""

    kind: str  # heading, paragraph, item, bullet_list, ordered_list, fence, code_block, html_block, table, blockquote
    start: int
    end: int
    text: str = ""
    depth: int = 0  # a heading's level, or how many lists or quotes the block is inside


def split_lines(text: str) -> list[str]:
    """With their endings. Unlike `str.splitlines`, this breaks only where Markdown does."""
    return _LINE.findall(text)


def front_matter_end(lines: list[str]) -> int:
    """Some editors leave two front matter blocks, one after the other."""
    end = 0
    while end < len(lines) and (fence := lines[end].rstrip()) in ("---", "+++"):
        closing = next((at for at in range(end + 1, len(lines)) if lines[at].rstrip() in (fence, "...")), None)
        if closing is None:
            break
        end = closing + 1
    return end


def blocks(lines: list[str]) -> list[Block]:
    """Every block in document order. An item comes before its own paragraphs."""
    skipped = front_matter_end(lines)
    return list(_blocks(_PARSER.parse("\n" * skipped + "".join(lines[skipped:])), lines))


def _blocks(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    depth = 0
    for at, token in enumerate(tokens):
        kind = token.type.removesuffix("_open").removeprefix("list_")
        if token.map and kind not in ("inline", "thead", "tbody", "tr"):
            start, end = token.map[0], min(token.map[1], len(lines))
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            text = tokens[at + 1].content if kind in ("heading", "paragraph") else token.content
            if kind != "heading":
                yield Block(kind, start, end, text, depth)
            elif not depth:
                yield Block(kind, start, end, text, int(token.tag[1]))
        if token.type.startswith(("bullet_list", "ordered_list", "blockquote")):
            depth += token.nesting
