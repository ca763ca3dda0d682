"""Compiled checks against calls and writes. A hook imports this, so checks are plain data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kmgrules._enforce.calls import Call

Spec = dict[str, Any]  # a check, as `notation.compiled` gives it
_ONLY_LOOKS = ("--help", "--dry-run")
_ABOUT_ITSELF = frozenset({"--help", "--version"})


class Judge:
    """`done` holds the commands that some check needs, and that have run since the last edit."""

    def __init__(self, checks: list[Spec], done: Iterable[str] = ()) -> None:
        self._checks, self.done, self.ran = checks, set(done), set[str]()

    def write(self, path: str) -> Iterator[Spec]:
        if not path.startswith(("/", "~", "../", ".git/")) and path[:1].isprintable():
            self.done.clear()
        named = ".git" if "/.git/" in f"/{path}" else ""  # git's own files count only if a glob names them
        return (one for one in self._checks if any(named in glob and is_under(path, glob) for glob in one["paths"]))

    def call(self, call: Call) -> Iterator[Spec]:
        for path in call.writes:
            yield from self.write(path)
        folder = f"{call.folder}/"
        for check in self._checks:
            is_inside = folder.startswith(check["within"]) and not folder.startswith(tuple(check["not within"]))
            if is_inside and _any_fits(check["commands"], call) and not _is_excused(check["unless"], call):
                yield from [check] * (not check["needs"] or bool(self.missing(check)))
            if ran := [text for text, patterns in check["needs"] if _any_fits(patterns, call)]:
                self.done.update(ran)
                self.ran.update(ran)

    def calls(self, calls: Iterable[Call]) -> Iterator[Spec]:
        return (check for call in calls for check in self.call(call))

    def missing(self, check: Spec) -> list[str]:
        return [text for text, _ in check["needs"] if text not in self.done]


def is_under(path: str, glob: str) -> bool:
    """As in `.gitignore`: a name with no slash inside counts at any depth, and a folder covers what is in it."""
    if path.startswith(("/", "~")) != glob.startswith(("~", "//")):
        return False
    glob, is_folder = glob.removeprefix("./"), glob.endswith(("/", "/**"))
    bare = glob.removesuffix("/**").rstrip("/")
    parts, wanted = path.split("/"), bare.removeprefix("/").split("/")
    return _parts_fit(parts[:-1] if is_folder else parts, wanted if "/" in bare else ["**", *wanted])


def _parts_fit(parts: list[str], wanted: list[str]) -> bool:
    places = {0}
    for one in wanted:
        if one == "**":
            places = set(range(min(places, default=len(parts) + 1), len(parts) + 1))
        else:
            places = {at + 1 for at in places if at < len(parts) and fnmatchcase(parts[at], one)}
    return bool(places)


def _is_excused(patterns: list[Any], call: Call | None) -> bool:
    while call and not _any_fits(patterns, call):
        call = call.outer
    return call is not None


def _any_fits(patterns: list[Any], call: Call) -> bool:
    return any(_fits(programs, terms, call) for programs, terms in patterns)


def _fits(programs: list[str], terms: list[Any], call: Call) -> bool:
    given = call.arguments
    if given.program not in programs and ("*" not in programs or given.row.get("only_text")):
        return False
    if not (terms or given.operands) and given.flags and _ABOUT_ITSELF.issuperset(given.flags):
        return False
    if terms and any(flag in given.flags and not any(flag in term[2] for term in terms) for flag in _ONLY_LOOKS):
        return False
    at = 0  # operands are matched in order, and the first must be the subcommand
    for kind, is_absent, atoms in terms:
        following = _term_ends(kind, atoms, call, at)
        if (following is None) != is_absent:
            return False
        at = at if following is None else following
    return True


def _term_ends(kind: str, atoms: list[str], call: Call, at: int) -> int | None:
    """The next operand to look at, or None if the term is not there."""
    given, operands = call.arguments, call.arguments.operands
    if kind == "end":
        return at if at >= len(operands) else None
    if kind == "on":
        return at if any(fnmatchcase(call.branch, atom) for atom in atoms) else None
    if kind == "contains":
        return at if any(atom.casefold() in call.simple.text.casefold() for atom in atoms) else None
    if kind == "file":
        paths = [f"{call.folder}/{one.removeprefix('./')}".lstrip("/").rstrip("/") for one in operands[at:]]
        return at if any(is_under(path, atom.rstrip("/")) for path in paths for atom in atoms) else None
    for atom in atoms:
        name, equals, wanted = atom.partition("=")
        if name in given.flags and (not equals or any(fnmatchcase(value, wanted) for value in given.flags[name])):
            return at
    is_fixed = at == 0 and "subcommands" in given.row and not given.row.get("any_order")
    for number, operand in enumerate(operands[at : 1 if is_fixed else None], at + 1):
        if any(atom[0] != "-" and (operand == atom or fnmatchcase(operand, atom)) for atom in atoms):
            return number
    return None
