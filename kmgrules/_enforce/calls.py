"""What a command line would do: each program that it calls, however wrapped, in which folder, and what it writes."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Iterator
from typing import NamedTuple

from kmgrules._enforce.actions import patched_files
from kmgrules._enforce.arguments import Arguments, Programs, read_arguments, without_assignments
from kmgrules._enforce.shell import UNKNOWN, Simple, commands_in
from kmgrules._errors import LimitError

MOST_NESTING = 16  # of wrappers and scripts within scripts
_SECONDS = 1.5


class Call(NamedTuple):
    arguments: Arguments
    folder: str  # from the root, or absolute if it is outside
    branch: str
    writes: list[str]
    outer: Call | None  # the wrapper that runs it
    simple: Simple


class Walk:
    """One shell session. `root` is the project's absolute path, if it is known."""

    def __init__(self, programs: Programs, root: str = "", folder: str = "", branch: str = "") -> None:
        self._programs, self._root, self._branch = programs, root, branch
        self.folder = self.path(folder, "")
        self._deadline = time.monotonic() + _SECONDS

    def start_again(self) -> None:
        """For the next command of a session. Hosts differ on whether a `cd` lasts, so none does."""
        self.folder, self._deadline = "", time.monotonic() + _SECONDS

    def path(self, name: str, folder: str) -> str:
        path = posixpath.normpath(name if name.startswith(("~/", UNKNOWN)) else posixpath.join(folder, name))
        if self._root:
            whole = posixpath.normpath(posixpath.join(self._root, path)) + "/"
            path = whole.removeprefix(self._root + "/").rstrip("/")
        return "" if path == "." else path

    def calls(self, script: str, outer: Call | None = None, depth: int = 0) -> Iterator[Call]:
        folders, previous = list[str](), None
        for found in commands_in(script, self._deadline):
            if isinstance(found, Simple):
                piped = _printed(previous, self._programs) if found.is_piped and previous else ""
                simple = found._replace(stdin=found.stdin or piped)
                yield from self._unwrapped(simple.words, simple.assignments, simple, outer, self.folder, depth)
                previous = simple
            elif found:
                folders.append(self.folder)
            else:
                self.folder = folders.pop()

    def _unwrapped(
        self, words: list[str], assigned: list[str], simple: Simple, outer: Call | None, folder: str, depth: int
    ) -> Iterator[Call]:
        if depth > MOST_NESTING:
            raise LimitError(f"the command is nested more than {MOST_NESTING} deep")
        redirected = [self.path(name, folder) for name in simple.writes if not outer or outer.simple is not simple]
        words, more = without_assignments(words)
        given = read_arguments(words or [""], self._programs)
        given.flags.update({one.partition("=")[0]: [one.partition("=")[2]] for one in [*assigned, *more]})
        folder, row = self.path(given.folder, folder), given.row
        writes = [*redirected, *(self.path(name, folder) for name in _written(given, simple))]
        yield (
            call := Call(given, folder, "" if self._root and folder[:1] == "/" else self._branch, writes, outer, simple)
        )
        if row.get("enters") == "folder":
            target = "".join(given.operands[:1])
            self.folder = "" if UNKNOWN in target or target in ("", "-") else self.path(target, folder)
        elif row.get("enters") == "branch" and (named := given.flags.get("-b") or given.operands[1:]):
            self._branch = named[0] if len(named) == 1 else self._branch  # with more, files are restored
        if given.inner:
            yield from self._unwrapped(given.inner, [*assigned, *more], simple, call, folder, depth + 1)
        elif script := _script(given, simple):
            before, self.folder = self.folder, folder
            yield from self.calls(script, call, depth + 1)
            self.folder = before


def _printed(simple: Simple, programs: Programs) -> str:
    given = read_arguments(simple.words or [""], programs)
    return " ".join(given.operands) if given.row.get("script") == "prints" else simple.stdin


def _script(given: Arguments, simple: Simple) -> str:
    kind = given.row.get("script")
    if kind == "operands":
        return " ".join(given.operands)
    if kind != "shell" or "-n" in given.flags:
        return ""
    return "".join(given.operands[:1]) if "-c" in given.flags else simple.stdin


def _written(given: Arguments, simple: Simple) -> list[str]:
    kind, row = given.row.get("writes"), given.row
    if not kind or (row.get("writes_if") and given.flags.keys().isdisjoint(row["writes_if"])):
        return []
    operands = given.operands[row["name"].count(" ") :]
    if kind == "patch":
        return patched_files("\n".join([*operands, simple.stdin]))
    if kind == "flag":
        return [value for flag in row["writes_if"] for value in given.flags.get(flag, ())]
    if kind == "of":
        return [one.removeprefix("of=") for one in operands if one.startswith("of=")]
    if kind == "edited":  # the first operand is the script, unless a flag gave that
        return operands[given.flags.keys().isdisjoint(("-e", "-f")) :]
    if kind == "removed":  # clearing out a whole folder is housekeeping
        return [one for one in operands if not one.endswith("/*")]
    if kind == "all" or not operands:
        return operands
    *sources, target = [*operands, *filter(None, given.flags.get("-t", ()))]
    inside = [f"{target}/{posixpath.basename(source.rstrip('/'))}" for source in sources]
    return [target, *inside, *sources * (kind == "moved")]
