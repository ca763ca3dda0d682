"""Read the commands and paths that a stretch of a rule names, up to the first word that is neither."""

import re
import shlex
from itertools import pairwise

from attrs import Factory, define

from kmgrules._enforce.arguments import read_arguments, without_assignments
from kmgrules._enforce.notation import programs_of
from kmgrules._matching.sentence import Clause
from kmgrules._policy.catalogue import fill
from kmgrules._policy.policy import Compiled, enabled
from kmgrules._policy.values import Pattern

_FLAG = re.compile(r"--?[A-Za-z][\w.-]*(?:=\S+)?")
_PATH = re.compile(r"(?!https?:|-)[\w.*~/@{},\[\]-]+")
_PLACEHOLDER = re.compile(r"<[^<>]*>|\.\.\.|…|\[[^\[\]]*\]")
_SCRIPT = re.compile(r"\./\S+|(?:\S+/)?\S+\.(?:sh|ps1)|(?:scripts?|bin|tools|hack)/[\w./-]+")
GATES = ("git commit", "git push", "gh pr create")
_MOST_UNKNOWN = 4  # words in an item of a list, or before the brackets that say what they mean


@define
class Things:
    commands: list[str] = Factory(list)  # in the notation
    typed: list[str] = Factory(list)  # those that the rule spells out, as it does
    paths: list[str] = Factory(list)
    gates: list[str] = Factory(list)
    mode: str = ""  # "edits" or "commits", after such a verb
    end: int = 0
    has_unknown: bool = False  # the list goes on with something that cannot be checked

    def __bool__(self) -> bool:
        return bool(self.commands or self.paths)


class ThingReader:
    def __init__(self, policy: Compiled) -> None:
        self._policy, self._words, self._programs = policy, policy.model.enforcing, policy.derived(programs_of)
        self._wordlike = set(self._words.wordlike_programs.split())
        self._known = {
            *self._words.programs.split(),
            *self._wordlike,
            *(one for one in self._programs if " " not in one),
        }

    @staticmethod
    def past(pattern: Pattern, clause: Clause, at: int) -> int:
        """Where the pattern ends if it starts here, or else `at`."""
        return pattern.step.match_at(clause, at).last if pattern.step.anywhere(clause) >> at & 1 else at

    def read(self, clause: Clause, at: int, last: int, mode: str = "") -> Things:
        things, words, is_joined = Things(mode=mode, end=at), self._words, False
        while at < last:
            is_listed = bool(things) and "," in gap(clause, at)
            if things and not (is_joined or is_listed) and (following := self._qualifier(clause, at, things)) > at:
                things.end = at = following
            elif set(gap(clause, at)) & set(";—–:" if things else ";—–") and (things or at > things.end):
                break
            elif (following := self._item(clause, at, things)) > at:
                things.end, at, is_joined, things.has_unknown = following, following, False, False
            elif (following := self.past(words.joins, clause, at)) > at:
                at, is_joined = following, True
            elif is_listed and self.past(words.recommends, clause, at) > at:
                break
            elif (following := self._verb_or_filler(clause, at, things)) > at:
                things.end, at = things.end if things else following, following
            elif (
                things.mode != "gates"
                and (not things or is_joined or is_listed)
                and (following := self._past_unknown(clause, at, last)) > at
            ):
                at = following
            else:
                things.has_unknown = is_joined
                break
        return things

    def _verb_or_filler(self, clause: Clause, at: int, things: Things) -> int:
        for mode in ("edits", "commits"):
            if (following := self.past(getattr(self._words, mode), clause, at)) > at:
                things.mode = mode
                return following
        fillers = [self._words.filler, self._words.runs, *[self._words.path_filler] * bool(things.mode)]
        return max(self.past(pattern, clause, at) for pattern in fillers)

    def _past_unknown(self, clause: Clause, at: int, last: int) -> int:
        """ "secrets, keys or `.env`", and "the dev server (`npm run dev`)"."""
        for end in range(at + 1, min(at + _MOST_UNKNOWN + 1, last)):
            is_restricted = self.past(self._words.restricts, clause, end - 1) >= end
            if is_restricted or is_marked(clause, end - 1) or set(gap(clause, end)) & set(";—–:"):
                break
            if self.command_at(clause, end - 1)[0]:
                break
            if (following := self.past(self._words.for_example, clause, end)) > end:
                return following
            if set(gap(clause, end)) & set("(,") or self.past(self._words.joins, clause, end) > end:
                is_advice = self.past(self._words.recommends, clause, end) > end
                return at if is_advice else end
        return at

    def _item(self, clause: Clause, at: int, things: Things) -> int:
        words, text = self._words, literal(clause, at)
        quoted = self.past(words.quotes, clause, at)
        end = self.past(words.in_message, clause, quoted + 1) if quoted < clause.last else 0
        if end > quoted + 1 and is_marked(clause, quoted) and '"' not in literal(clause, quoted):
            things.commands.append(f'git commit contains("{literal(clause, quoted)}")')
            return end
        after_verb = self.past(words.commits, clause, at)
        is_of_a_file = after_verb > at and self.read(clause, after_verb, clause.last, "probe").paths
        if not is_of_a_file and (end := self._meaning(clause, at, things)) > at:
            return end
        if things.mode not in ("", "gates") and (path := self._path(clause, at)):
            is_committed = things.mode == "commits"
            (things.commands if is_committed else things.paths).append(
                f"git add|commit file({path})" if is_committed else path
            )
            return at + 1
        if _FLAG.fullmatch(text) and len(text) > 2:
            things.commands.append(f"* {text}")
            return at + 1
        command, end = self.command_at(clause, at)
        written = self.in_notation(command) if things.mode != "gates" or command in GATES else ""
        if written and (things.mode in ("", "gates") or " " in command):
            things.commands.append(written)
            things.typed.append(command)
            return end
        return at

    def _meaning(self, clause: Clause, at: int, things: Things) -> int:
        meanings = enabled(self._policy.model.meaning).values()
        end, meaning = max(((self.past(one.match, clause, at), one) for one in meanings), key=lambda found: found[0])
        if (
            end <= at
            or (meaning.paths and things.mode not in ("edits", "probe"))
            or end < self.command_at(clause, at)[1]
        ):
            return at
        first, last = meaning.match.step.match_at(clause, at).captures.get("branch", (0, 0))
        branches = [word.rpartition("/")[2] for word in clause.sentence.words[first:last] if word not in ("or", "and")]
        values = {"branch": "|".join(branches), "refs": "|".join(f"{one}|*:{one}" for one in branches)}
        values["forced"] = "|".join(f"+{one}|+*:{one}" for one in branches)
        things.commands += [fill(command, values) for command in meaning.commands]
        things.gates += meaning.commands if meaning.is_gate else ()
        things.paths += meaning.paths
        return end

    def _qualifier(self, clause: Clause, at: int, things: Things) -> int:
        """ "`git commit` with `--amend`", "without `-s`", and "`--force` with `npm install`"."""
        words = self._words
        for pattern, sign in ((words.with_flag, ""), (words.without_flag, "!")):
            following = self.past(pattern, clause, at)
            if at < following < clause.last and _FLAG.fullmatch(flag := literal(clause, following)) and things.commands:
                flags = self.read(clause, following + 1, clause.last).commands
                more = [one[2:] for one in flags if one.startswith("* ")]
                things.commands[-1] += f" {sign}{'|'.join([flag, *more])}"
                return following + 1 + 2 * len(more)
        following = self.past(words.flag_of, clause, at)
        command, end = self.command_at(clause, following) if at < following < clause.last else ("", at)
        if command and things.commands and all(one.startswith("* ") for one in things.commands):
            things.commands = [f"{self.in_notation(command)} {'|'.join(one[2:] for one in things.commands)}"]
            return end
        return at

    def _path(self, clause: Clause, at: int) -> str:
        text, is_code = literal(clause, at), is_marked(clause, at)
        before = clause.sentence.text[: clause.sentence.spans[at][0]]
        text = text if is_code else before[len(before.rstrip("*/")) :] + text
        is_dotted = re.search(r"(?<!\be)\.[a-zA-Z*]\w*$|^\.\w|/", text) or (
            text.isupper() and text in self._words.bare_files.split()
        )
        is_name = is_code and re.fullmatch(r"[a-z][a-z_-]+|[A-Z][a-z]+file", text) and text not in self._known
        if not _PATH.fullmatch(text) or "{" in text or not (is_dotted or is_name):
            return ""
        if re.fullmatch(r"\.\w+", text) and clause.sentence.words[at + 1 : at + 2] == ["files"]:
            return f"*{text}"
        is_folder = is_name and not text.endswith("file")
        return text.removeprefix("./") + "/" * bool(is_folder)

    def command_at(self, clause: Clause, at: int, *, is_run: bool = False) -> tuple[str, int]:
        """A code span that is a command, or a known program with the subcommands and flags that follow it."""
        text, sentence = literal(clause, at), clause.sentence
        is_run |= at > 0 and self.past(self._words.runs, clause, at - 1) == at
        is_rival = at > 0 and is_marked(clause, at) and sentence.words[at - 1] in ("over", "of", "not", "than")
        if is_marked(clause, at):
            first = "".join(without_assignments(text.removeprefix("$ ").split())[0][:1])
            is_script = _SCRIPT.fullmatch(first) or (is_run and re.fullmatch(r"[a-z][\w-]+", first))
            is_known = read_arguments([first], self._programs).program in self._known and "=" not in text.split()[1:2]
            is_command = is_script or (
                is_known and (is_run or is_rival or " " in text or first not in self._words.also_code.split())
            )
            return (
                (text.removeprefix("$ "), at + 1) if is_command and sentence.quote(at, at + 1)[0] == "`" else ("", at)
            )
        name = text if _SCRIPT.fullmatch(text) else text.lower()
        if not _SCRIPT.fullmatch(text) and (
            name not in self._known or (name in self._wordlike and not is_run and not self._has_subcommand(clause, at))
        ):
            return "", at
        words, end = [name], at + 1
        while end < clause.last and not gap(clause, end).strip() and self._goes_on(words, literal(clause, end)):
            words.append(literal(clause, end))
            end += 1
        has_dot = re.match(r" \.(?:[\s.,;]|$)", sentence.text[sentence.spans[end - 1][1] :])
        return " ".join([*words, *["."] * bool(has_dot)]), end

    def _has_subcommand(self, clause: Clause, at: int) -> bool:
        following = literal(clause, at + 1) if at + 1 < clause.last else ""
        return following.startswith("-") or following in self._programs.get(literal(clause, at), {}).get(
            "subcommands", ()
        )

    def _goes_on(self, words: list[str], word: str) -> bool:
        row = self._programs.get(" ".join(words)) or (self._programs.get(words[0], {}) if len(words) == 1 else {})
        is_target = (row.get("any_order") or words[1:] == ["run"]) and word not in self._policy.stemmer.small_words
        is_target = is_target and not self._policy.occurs(self._words.restricts, word) and word.islower()
        return bool(_FLAG.fullmatch(word) or word in row.get("subcommands", ()) or is_target)

    def in_notation(self, command: str) -> str:
        """Less its placeholders and messages. Empty for a pipeline or a list, which no one call can be."""
        try:
            words = without_assignments(shlex.split(_PLACEHOLDER.sub(" ", command)))[0]
        except ValueError:
            return ""
        if not words or re.search(r"[|&;<>()$!]", " ".join(words)):
            return ""
        given = read_arguments(words, self._programs)
        if given.inner and (words[1:2] == ["-m"] or "-m" in given.row.get("runs_flags", ())):
            return self.in_notation(" ".join(given.inner))
        terms, values = list[str](), given.row.get("values", ())
        for before, word in pairwise(words):
            if before in values and terms:
                terms[-1] += f"={word}" if " " not in word and before != "-m" and word else ""
            elif word and " " not in word and word != "--":
                terms.append(word)
        is_whole = given.row.get("name", "").split()[1:] == terms
        looks = ["!" + "|".join(given.row["looks"])] if is_whole and "looks" in given.row else []
        has_package = bool(re.search(r"(?:install|add) <[^<>]*>$", command))
        return " ".join([words[0].rpartition("/")[2], *terms, *looks, *["<package>"] * has_package])


def literal(clause: Clause, at: int) -> str:
    """A word as it was typed, or what is inside a code span or quotation."""
    text = clause.sentence.quote(at, at + 1)
    return text[1:-1].strip("` ") if is_marked(clause, at) else text


def is_marked(clause: Clause, at: int) -> bool:
    """A code span or a quotation."""
    return not clause.sentence.words[at] or clause.sentence.quote(at, at + 1).startswith("`")


def gap(clause: Clause, at: int) -> str:
    spans = clause.sentence.spans
    return clause.sentence.text[spans[at - 1][1] : spans[at][0]].replace(" - ", "—") if 0 < at < len(spans) else ""
