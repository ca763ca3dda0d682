"""A rule's words to checks. An invented check is worse than none, so whatever is unclear gives nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kmgrules._enforce.arguments import program_name
from kmgrules._enforce.notation import Written, programs_of
from kmgrules._enforce.things import GATES, ThingReader, Things, gap, is_marked, literal
from kmgrules._matching.sentence import Clause
from kmgrules._matching.steps import Match
from kmgrules._policy.choices import Stance
from kmgrules._policy.policy import Compiled, enabled
from kmgrules._policy.values import Pattern

if TYPE_CHECKING:
    from kmgrules._policy.schema.enforcing import Reading

_CODE = re.compile(r"(`[^`\n]*`)")
_EMPHASIS = re.compile(r"(?<![/\w.])\*{1,3}(?=[\w\0])|(?<=[\w\0.:!)])\*{1,3}(?![/\w])|(?<!\w)__|__(?!\w)")
_BRACKETS = re.compile(r"\s*\(([^()]*)\)")
_LONGEST_RULE = 2000


def derive(text: str, policy: Compiled) -> list[Written]:
    return _Deriver(text, policy).checks() if len(text) <= _LONGEST_RULE else []


class _Deriver:
    def __init__(self, text: str, policy: Compiled) -> None:
        self._policy, self._words, self._reader = policy, policy.model.enforcing, policy.derived(ThingReader)
        self._clauses = [policy.reader.whole(sentence) for sentence in policy.reader.sentences(self._plain(text))]
        self._taken: set[tuple[Clause, int]] = set()  # the words that name what is stopped

    def _plain(self, text: str) -> str:
        """Less its emphasis and its remarks, and with signs and marked-up words as plain words."""
        plain, words = {*self._words.plain_words.split()}, self._policy.model.comparison
        parts = _CODE.split(text)
        prose = _EMPHASIS.sub("", "\0".join(part.replace("\0", "") for part in parts[::2]))
        prose = re.sub(
            r"\b[a-z]+(?:/[a-z]+)+\b",
            lambda found: (
                found[0].replace("/", " or ")
                if {*found[0].split("/")} <= plain | {*self._words.programs.split()}
                else found[0]
            ),
            prose,
        )
        prose = prose.replace("\0/\0", "\0 or \0").replace("\0 / \0", "\0 or \0").replace("|", ";")
        for sign in words.negating_signs:
            prose = re.sub(rf"{sign}\W*?(?=\0|[A-Za-z]+ing\b)(?!.*\b(?:is|are)\b)", f"{words.negation} ", prose)
        spans = (span.strip("`:") if span.strip("`:").lower() in plain else span for span in parts[1::2])
        text = re.sub("\0", lambda _: next(spans), prose)
        return _BRACKETS.sub(lambda found: found[0] if self._matters(found[1]) else "", text)

    def _matters(self, remark: str) -> bool:
        patterns = (self._words.consent, self._words.exception, self._policy.model.reading["rejects"].match)
        is_only_code = not re.sub(r"`[^`]*`|e\.g\.|\bor\b|\band\b|\S+[./]\w+|\W", "", remark)
        return (
            is_only_code
            or "`" in remark[:1]
            or any(self._policy.occurs(pattern, f"x, {remark}") for pattern in patterns)
        )

    def checks(self) -> list[Written]:
        found: list[Written] = []
        for clause in self._clauses:
            for reading in enabled(self._policy.model.reading).values():
                for match in () if reading.unless.step.occurs(clause) else reading.match.step.find(clause):
                    found += self._read(reading, clause, match)
        return self._merged(found)

    def _has(self, pattern: Pattern, clause: Clause, first: int, last: int | None = None) -> bool:
        return any(first <= one.first < (clause.last if last is None else last) for one in pattern.step.find(clause))

    def _read(self, reading: Reading, clause: Clause, match: Match) -> Iterator[Written]:
        words, stance = self._words, reading.stance
        first, last = match.captures.get("things", (match.last, clause.last))
        edited = stance is Stance.GENERATED or (stance is Stance.REJECTS and self._has(words.edits, clause, 0, 1))
        things = self._reader.read(clause, first, last, "edits" if edited else "gates" * (stance is Stance.GATES))
        end = match.last if "things" in match.captures else things.end
        if not things and stance is not Stance.GATES and (pointed := self._pointed_at(clause, things, match)):
            things, end = pointed, pointed.end
        elif "things" in match.captures and things.end < last:
            return
        if not things or (clause, first) in self._taken or self._has(words.condition, clause, 0, match.first):
            return
        if stance is Stance.GATES:
            yield from self._gate(reading, clause, things, range(first, things.end))
            return
        others = self._commands(clause, range(first)) if stance is Stance.REJECTS else []
        if (
            stance is Stance.REJECTS and things.typed and not others
        ):  # a tool that is not known, in place of one that is
            named = (literal(clause, at) for at in range(first) if is_marked(clause, at))
            others = [one for one in named if re.fullmatch(r"[a-z][a-z-]+", one)][-1:]
        others = [one for one in others if not self._only_qualifies(one, clause, match.first)]
        action = self._action(reading, clause, end, things)
        if not action or (stance is Stance.REJECTS and not (others or things.paths)):
            return
        self._taken.update((clause, at) for at in range(first, things.end))
        if stance is Stance.CHOOSES:
            others, things = things.typed, self._stand_ins(things)
        commands = () if stance is Stance.GENERATED else tuple(things.commands)
        yield Written(action, commands, tuple(things.paths), instead=", ".join(others))

    def _only_qualifies(self, name: str, clause: Clause, last: int) -> bool:
        """As in "use `zsh` code blocks"."""
        ends = (at + 1 for at in range(last - 1) if literal(clause, at) == name and not gap(clause, at + 1).strip())
        words, past = self._words, self._reader.past
        for at in ends:
            while (end := max(past(one, clause, at) for one in (words.harmless, words.filler))) > at:
                at = end
            goes_on = at >= last or gap(clause, at).strip() or self._has(words.restricts, clause, at, at + 1)
            if not goes_on and past(words.joins, clause, at) == at and not is_marked(clause, at):
                return True
        return False

    def _pointed_at(self, clause: Clause, things: Things, match: Match) -> Things | None:
        """ "`dist/`: never edit it". What is meant is the first thing that the rule names."""
        end = self._reader.past(self._words.pronoun, clause, things.end)
        end = self._reader.past(self._words.pronoun, clause, end) if end < clause.last else end
        if "things" in match.captures or not (
            things.mode == "edits" or self._has(self._words.runs, clause, match.last, things.end)
        ):
            return None
        for earlier in reversed(self._clauses[: self._clauses.index(clause) + 1][-2:]):
            last = match.first if earlier is clause else earlier.last
            at = next((at for at in range(last) if is_marked(earlier, at) or "/" in literal(earlier, at)), None)
            if at is not None:
                is_source = self._has(self._words.recommends, earlier, 0, at) or self._has(
                    self._words.edits, earlier, 0, at
                )
                named = self._reader.read(earlier, at, last, things.mode)
                is_source |= self._has(self._words.flag_of, earlier, at - 1, at) and not self._has(
                    self._words.path_filler, earlier, at - 1, at
                )
                named.end, named.has_unknown = end, False
                return None if is_source or bool(named.paths) != (things.mode == "edits") else named
        return None

    def _action(self, reading: Reading, clause: Clause, at: int, things: Things) -> str:
        """By what follows the things. Empty if that limits the rule in a way that no check could follow."""
        words, past = self._words, self._reader.past
        while at < clause.last and (end := max(past(one, clause, at) for one in (words.harmless, reading.tail))) > at:
            at = end
        following = self._clauses[self._clauses.index(clause) + 1 :]
        is_asked = self._has(words.consent, clause, 0) or any(self._has(words.consent, one, 0, 1) for one in following)
        is_over = at >= clause.last or set(gap(clause, at)) & set(";—–:,()") or past(words.consent, clause, at) > at
        shares_an_object = things.gates and not is_asked  # "never print, commit or share secrets"
        if things.has_unknown:
            is_over = not shares_an_object and not self._has(
                words.restricts, clause, at, next((one.first for one in words.consent.step.find(clause)), None)
            )
        asked = {(one, found.first) for one in self._clauses for found in words.consent.step.find(one)}
        has_exception = any(
            (one, found.first) not in asked
            for one in [clause, *following]
            for found in words.exception.step.find(one)
            if one is not clause or found.first >= (at if reading.stance is Stance.GATES else things.end)
        )
        if (
            not is_over
            or has_exception
            or (past(words.restricts, clause, at) > max(at, past(words.consent, clause, at)) and "," in gap(clause, at))
        ):
            return ""
        return "ask" if is_asked or reading.stance is Stance.ASKS else "deny"

    def _commands(self, clause: Clause, places: range | list[int], *, is_run: bool = False) -> list[str]:
        found, end = [], 0
        for at in places:
            command, following = (
                self._reader.command_at(clause, at, is_run=is_run and " " in literal(clause, at))
                if at >= end
                else ("", end)
            )
            is_flag = literal(clause, at).startswith("--") and at >= end
            found += [command or literal(clause, at)] * bool(command or is_flag)
            end = max(end, following)
        return found

    def _gate(self, reading: Reading, clause: Clause, things: Things, own: range) -> Iterator[Written]:
        words = self._words
        gates = [*things.gates, *(one for one in things.typed if one in GATES)]
        needs = self._commands(clause, [at for at in range(clause.last) if at not in own], is_run=True)
        if not needs and self._has(words.runs, clause, 0) and (at := self._clauses.index(clause)):
            needs = self._commands(self._clauses[at - 1], range(self._clauses[at - 1].last))
        needs = [
            part.strip()
            for one in needs
            for part in one.split("&&")
            if not part.strip().startswith(("-", "cd ", "git add"))
        ]
        needs = [one for one in needs if not re.search(r"[|;]", one) and one not in gates]
        is_run = self._has(words.runs, clause, 0)
        needs = [one for one in needs if is_run or " " in one or f"`{one}`" in clause.sentence.text]
        needs = [one for one in needs if any(one in span for span in _CODE.findall(clause.sentence.text))] or needs
        is_limited = self._has(words.condition, clause, own.stop) or not self._action(reading, clause, own.stop, things)
        if gates and needs and not is_limited:
            self._taken.update((clause, at) for at in own)
            is_either = self._has(words.either, clause, 0)
            yield Written(
                "deny",
                tuple(dict.fromkeys(gates)),
                needs=(" || ".join(needs),) if is_either else tuple(dict.fromkeys(needs)),
            )

    def _stand_ins(self, chosen: Things) -> Things:
        names = {command.split()[0] for command in chosen.typed}
        groups = [group.split(" > ") for group in self._words.stand_ins]
        return Things(
            [one for heads, others in groups if names & {*heads.split()} for one in others.split() if one not in names]
        )

    def _merged(self, found: list[Written]) -> list[Written]:
        """One check for each action, less what the rule recommends."""
        merged = [one for one in found if one.needs]
        for action in ("deny", "ask"):
            own = [one for one in found if one.action == action and not one.needs]
            commands = [*dict.fromkeys(command for one in own for command in one.commands)]
            paths = tuple(dict.fromkeys(path for one in own for path in one.paths))
            named = [one for written in own for one in written.instead.split(", ") if one]
            advice = [*dict.fromkeys(named + self._recommended())] if commands else []
            commands, unless = self._sparing(commands, advice)
            if commands or paths:
                merged.append(Written(action, tuple(commands), paths, (), unless, ", ".join(advice[:3])))
        return merged

    def _recommended(self) -> list[str]:
        found = []
        for clause in self._clauses:
            for match in self._words.recommends.step.find(clause):
                places = range(match.last, min(match.last + 3, clause.last))
                is_free = all((clause, at) not in self._taken for at in [match.first, *places[:1]])
                found += self._commands(clause, [at for at in places if (clause, at) not in self._taken])[:1] * is_free
        return found

    def _sparing(self, commands: list[str], advice: list[str]) -> tuple[list[str], tuple[str, ...]]:
        """What the rule recommends must get through, where it wraps or narrows what is stopped."""
        unless, programs = [], self._policy.derived(programs_of)
        for one in advice:
            for flag in re.findall(r"(?<!\S)--[\w-]+", one):
                commands = [command.replace(f"|{flag}|", "|") for command in commands]
            if not (written := self._reader.in_notation(one) if one[0] != "-" else ""):
                continue
            name, *rest = written.split()
            commands = [
                command for command in commands if program_name(command) != program_name(written)
            ]  # `bin/rails`, not `rails`
            rivals = self._stand_ins(Things(typed=advice)).commands
            is_narrower = any(f"{written} ".startswith(f"{command} ") and written != command for command in commands)
            is_wrapper = any(f" {command.split()[0]} " in f" {' '.join(rest)} " for command in commands) or (
                not rest
                and "runs" in programs.get(name, {})
                and any(" " not in command and command not in rivals for command in commands)
            )
            unless += [written] if is_narrower else [name] if is_wrapper and "runs" in programs.get(name, {}) else []
        return commands, tuple(dict.fromkeys(unless))
