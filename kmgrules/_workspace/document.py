"""A file being edited in memory. Its encoding, its line endings and every untouched line stay as they were."""

import os
from fnmatch import fnmatchcase
from itertools import accumulate, pairwise
from pathlib import Path

from kmgrules._errors import MAX_FILE_BYTES, WriteError
from kmgrules._policy.policy import Compiled
from kmgrules._textfile import Encoding, decode, read_bytes
from kmgrules._workspace.entries import Entry, Place, locate
from kmgrules._workspace.markdown import split_lines
from kmgrules._workspace.workspace import Workspace


def real_path(shown: str, workspace: Workspace, policy: Compiled) -> Path:
    """Follow links. A project's links were made by whoever wrote the repository, so they are held inside it."""
    path = workspace.path(shown)
    real = Path(os.path.realpath(path))
    if real == path or shown.startswith("~/") or os.path.isabs(shown):
        return real
    if not real.is_relative_to(workspace.root) or ".git" in real.relative_to(workspace.root).parts:
        raise WriteError(policy.say("refused-link-outside", file=shown, to=real))
    is_instructions = any(fnmatchcase(real.name.lower(), name) for name in policy.model.files.instruction_names)
    if real.name != path.name and not (is_instructions and path.name != ".gitignore"):
        raise WriteError(policy.say("refused-link-other", file=shown, to=real.name))
    return real


def current_bytes(path: Path) -> bytes | None:
    return read_bytes(path, MAX_FILE_BYTES) if os.path.lexists(path) else None


class Document:
    def __init__(self, shown: str, path: Path, content: bytes | None, *, is_unreadable: bool = False) -> None:
        """An unreadable file starts as empty text, and is removed unless it is given some."""
        self.shown, self.path, self.on_disk = shown, path, content
        self.text, self._encoding = decode(content, shown) if content and not is_unreadable else ("", Encoding())
        self.when_empty = None if is_unreadable or content is None else self._encoding.mark
        self.entries: list[Entry] = []
        self.needed_by = ""  # a file that this change protects, so it is not undone while that exists
        crlf, lf = self.text.count("\r\n"), self.text.count("\n")
        self.newline = "\r\n" if 2 * crlf > lf else "\r" if not lf and "\r" in self.text else "\n"

    @property
    def content(self) -> bytes | None:
        return self._encoding.encode(self.text) if self.text else self.when_empty

    def splice(self, start: int, end: int, new: list[str]) -> None:
        """Put `new`, given without line endings, in the place of lines `start` up to `end`."""
        lines = split_lines(self.text)
        head = "".join(lines[:start])
        if head and new and not head.endswith(("\n", "\r")):
            head += self.newline
        self.text = head + "".join(line + self.newline for line in new) + "".join(lines[end:])

    def append(self, new: list[str]) -> None:
        end = len(split_lines(self.text))
        self.splice(end, end, new)

    def insert(self, at: int, before: list[str], entries: list[str], after: list[str]) -> None:
        """`entries` are what undo takes back if the file has changed since; the lines around them then stay."""
        self.splice(at, at, [*before, *(line for entry in entries for line in entry.split("\n")), *after])
        starts = accumulate((entry.count("\n") + 1 for entry in entries), initial=at + len(before))
        places = Place.around_each(split_lines(self.text), pairwise(starts))
        self.entries += [Entry(entry, place=place) for entry, place in zip(entries, places, strict=True)]

    def replace(self, start: int, end: int, new: list[str]) -> None:
        """As `splice`, in a way that undo can follow."""
        old = "".join(split_lines(self.text)[start:end])
        lacks_ending = end >= len(split_lines(self.text)) and not self.text.endswith(("\n", "\r"))
        self.splice(start, end, new)
        self.text = self.text.removesuffix(self.newline) if lacks_ending and new else self.text
        self.entries.append(
            Entry("\n".join(new), old, place=Place.around(split_lines(self.text), start, start + len(new)))
        )

    def rewrite(self, text: str) -> None:
        """Replace the whole content; `text` uses line feeds."""
        self.entries.append(Entry(text, self.text))
        self.text = text.replace("\n", self.newline)

    def take_back(self, entry: Entry) -> None:
        start, end = locate(entry, split_lines(self.text), is_markdown=self.path.name not in (".gitignore", "exclude"))
        self.splice(start, end, [line.rstrip("\r\n") for line in split_lines(entry.removed)])
