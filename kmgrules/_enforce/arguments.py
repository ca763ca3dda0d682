"""A program's arguments as operands and flags, by the policy's table of programs."""

import re
from typing import Any, NamedTuple

Programs = dict[str, dict[str, Any]]  # the table, as plain data
_VERSIONED = re.compile(r"(?:(?<=python)|(?<=pip))[\d.]+$|\.exe$")
_CLUSTER = re.compile(r"-[a-zA-Z]{2}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class Arguments(NamedTuple):
    program: str
    operands: list[str]
    flags: dict[str, list[str]]  # under each of their names, with their values
    row: dict[str, Any]  # of the subcommand, if the table has one
    folder: str
    inner: list[str]  # the command that it runs


def program_name(word: str) -> str:
    return _VERSIONED.sub("", word.rpartition("/")[2])


def read_arguments(words: list[str], programs: Programs) -> Arguments:
    key = program = program_name(words[0])
    row, operands, flags, folder = programs.get(key, {}), list[str](), dict[str, list[str]](), ""
    own, at, has_flags, said = row, 1, True, list[str]()
    while at < len(words):
        word, at = words[at], at + 1
        if word == "--" and has_flags:
            has_flags, flags[word] = False, []
        elif word.startswith("-") and len(word) > 1 and has_flags:
            if word in own.get("runs_flags", ()):
                return Arguments(program, operands, flags, row, folder, words[at:])
            for name, value in _flags(word, row.get("values", ())):
                if value is None:
                    value, at = "".join(words[at : at + 1]), at + 1
                folder = value if name in row.get("folder_flags", ()) else folder
                for spelling in row.get("same", {}).get(name, [name]):
                    flags.setdefault(spelling, []).append(value)
        elif _is_inner(said, own) and flags.keys().isdisjoint(own.get("runs_unless", ())):
            return Arguments(program, operands, flags, row, folder, words[at - 1 :])
        else:
            said += [word] * (len(said) < 4)
            if operands or word not in row.get("optional", ()):
                is_subcommand = len(operands) == key.count(" ")
                operands.append(row.get("same", {}).get(word, [word])[0] if is_subcommand else word)
                if is_subcommand and f"{key} {operands[-1]}" in programs:
                    row = programs[key := f"{key} {operands[-1]}"]
    return Arguments(program, operands, flags, row, folder, [])


def _is_inner(said: list[str], row: dict[str, Any]) -> bool:
    count = len(said) - row.get("runs_after", 0)
    return count >= 0 and " ".join(said[:count]) in row.get("runs", ())


def _flags(word: str, with_values: list[str]) -> list[tuple[str, str | None]]:
    """None where the value is the next word. `-am` is `-a -m`, and `-mText` is `-m Text`."""
    name, equals, value = word.partition("=")
    if name in with_values:
        return [(name, value if equals else None)]
    found: list[tuple[str, str | None]] = [(name, value)]
    is_cluster = _CLUSTER.match(word) or word[:2] in with_values or (word[1:2].isalpha() and word[2:3] == ".")
    for at, letter in enumerate(word[1:12] if is_cluster else "", 2):
        if f"-{letter}" in with_values:
            return [*found, (f"-{letter}", word[at:] or None)]
        if not letter.isalpha():
            break
        found.append((f"-{letter}", ""))
    return found


def without_assignments(words: list[str]) -> tuple[list[str], list[str]]:
    count = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
    return words[count:], words[:count]
