"""A check as it is written, compiled for the judge and put into words."""

import re
import shlex
from typing import Any, NamedTuple

from kmgrules._enforce.arguments import Programs, program_name, read_arguments, without_assignments
from kmgrules._enforce.judge import Spec
from kmgrules._errors import InputError
from kmgrules._policy.policy import Compiled
from kmgrules.grammars.command import parse_command
from kmgrules.grammars.nodes import GrammarError, Term

_PLACEHOLDER = re.compile(r"<([\w -]+)>")
_WILD = re.compile(r"[*?]|\[.*?\]")
_IMPLIED = re.compile(r"(?:\$|HEAD) on\(")  # the same push, with the branch left unsaid
_MOST_NAMED = 4


class Written(NamedTuple):
    """`commands` and `unless` are in the notation. Each of `needs` is a command, or several with " || " between."""

    action: str = "deny"
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    instead: str = ""


def programs_of(policy: Compiled) -> Programs:
    table: Programs = {}
    for key, row in policy.model.program.items():
        plain = {name: value for name, value in vars(row).items() if value and name != "examples"}
        lists = ("subcommands", "values", "optional", "looks", "runs_flags", "runs_unless", "folder_flags", "writes_if")
        plain |= {name: plain[name].split() for name in lists if name in plain}
        plain["same"] = {word: group.split() for group in row.same for word in group.split()}
        for name in key.split(", "):
            table[name] = {
                **plain,
                "name": name,
                **({"subcommands": plain.get("subcommands", [])} if " " in name else {}),
            }
    return table


def _terms(source: str) -> tuple[Term, ...]:
    try:
        return parse_command(source)
    except GrammarError as error:
        raise InputError(f'"{source}", at character {error.at + 1}: {error}') from None


def _pattern(source: str, programs: Programs) -> list[Any]:
    first, *rest = _terms(source)
    names = [program_name(atom) for atom in first.atoms]
    row, terms = programs.get(names[0], {}), list[Any]()
    for term in rest:
        atoms = [_PLACEHOLDER.sub("*", atom) for atom in term.atoms if atom]
        is_first = not terms and term.kind == "words"
        if is_first and len(names) == 1 and atoms[:1] and atoms[0] in row.get("optional", ()) and term is not rest[-1]:
            continue
        if len(atoms) == 1 and re.fullmatch(r"-[a-zA-Z]{2,4}", atoms[0]) and not term.is_absent:
            terms += [["words", False, [f"-{letter}"]] for letter in atoms[0][1:]]
            continue
        meant = [row.get("same", {}).get(atom, [atom])[0] for atom in atoms] if is_first else []
        terms.append([term.kind, term.is_absent, [*dict.fromkeys([*atoms, *meant])]])
    return [names, terms]


def _needed(command: str, programs: Programs) -> list[Any]:
    """Any run of the same program and subcommand will do, whatever its flags and wrappers."""
    try:
        words = without_assignments(shlex.split(command))[0] or [command]
    except ValueError as error:
        raise InputError(f'"{command}": {error}') from None
    given = read_arguments(words, programs)
    while inner := without_assignments(given.inner)[0]:
        given = read_arguments(inner, programs)
    names = [one for one in given.operands[:2] if re.fullmatch(r"\w[\w:-]*", one)]
    names = names if given.operands[: len(names)] == names else []
    return [[given.program], [["words", False, [name]] for name in names]]


def _cue(pattern: list[Any], programs: Programs) -> list[list[str]]:
    """Groups of words, of which a command's text must hold one each to be worth parsing."""
    names, terms = pattern
    first: list[str] = next((atoms for kind, is_absent, atoms in terms[:1] if kind == "words" and not is_absent), [])
    same = [word for name in names for atom in first for word in programs.get(name, {}).get("same", {}).get(atom, ())]
    is_plain = first and not any(_WILD.search(atom) or "=" in atom or atom[0] == "-" != atom[1:2] for atom in first)
    is_plain = is_plain and (first[0][0] != "-" or "*" in names)
    return [names] * ("*" not in names) + [[*first, *same]] * bool(is_plain)


def compiled(written: Written, programs: Programs, within: str = "") -> Spec:
    commands = [_pattern(source, programs) for source in written.commands]
    needs = [(text, [_needed(one, programs) for one in text.split(" || ")]) for text in written.needs]
    paths = [
        path if not within else within + ("" if "/" in path.rstrip("/") else "**/") + path for path in written.paths
    ]
    longest = [max(re.split(r"[/*?]|\[.*?\]", path), key=len) for path in paths]
    return {
        "action": written.action,
        "commands": commands,
        "unless": [_pattern(source, programs) for source in written.unless],
        "paths": paths,
        "needs": needs,
        "within": within,
        "not within": [],  # folders where another check overrides it
        "instead": written.instead,
        "cues": [_cue(pattern, programs) for pattern in commands],
        "path cues": longest,
        "need cues": [_cue(pattern, programs) for _, patterns in needs for pattern in patterns],
    }


def described(written: Written, policy: Compiled) -> str:
    say = policy.say
    commands = [_in_words(source, policy) for source in written.commands]
    if others := [text for text, source in zip(commands, written.commands, strict=True) if not _IMPLIED.search(source)]:
        commands = others + [say("check-implied")] * (len(others) < len(commands))
    more = [say("check-more", count=len(commands) - _MOST_NAMED)] if len(commands) > _MOST_NAMED + 1 else []
    parts = [*(commands[:_MOST_NAMED] if more else commands), *more]
    parts += [say("check-writes", paths=_either(written.paths, policy))] if written.paths else []
    text = "; ".join(parts)
    text += say("check-unless", commands=_either([_in_words(one, policy) for one in written.unless], policy)) * bool(
        written.unless
    )
    return text + say("check-until", commands=", ".join(written.needs)) * bool(written.needs)


def _in_words(source: str, policy: Compiled) -> str:
    first, *rest = _terms(source)
    words = [policy.say("check-any") if first.atoms == ("*",) else "/".join(first.atoms)]
    for term in rest:
        atoms = [
            _PLACEHOLDER.sub(lambda found: found[1] if found.start() else found[1].upper(), one) for one in term.atoms
        ]
        is_plain = term.kind == "words" and not term.is_absent and (len(atoms) == 1 or atoms[0][0] != "-")
        atoms = [one for one in atoms if is_plain and one[0] not in "*+"] or atoms  # not every way to spell a branch
        name = f"check-{'not-' * term.is_absent}{term.kind}"
        words.append("/".join(atoms) if is_plain else policy.say(name, words=_either(atoms, policy)))
    return " ".join(words)


def _either(words: list[str] | tuple[str, ...], policy: Compiled) -> str:
    return policy.say("check-or", others=", ".join(words[:-1]), last=words[-1]) if words[1:] else "".join(words)
