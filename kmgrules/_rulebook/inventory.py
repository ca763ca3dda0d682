"""The rule files that are in force in a project, and the rules in them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from attrs import field, frozen

from kmgrules._errors import MAX_FILE_BYTES, KmgrulesError
from kmgrules._policy.choices import Family
from kmgrules._textfile import decode, read_bytes
from kmgrules._workspace.document import real_path
from kmgrules._workspace.rulefile import ExistingRule, RuleFile
from kmgrules._workspace.site import Site

_ITEM = re.compile(r"\n(?:[-*+]|\d+[.)]) ")
_MOST_SKIPPED = 5
_LONGEST_CAUSE = 400


@frozen
class SavedRule:
    file: str
    rule: ExistingRule = field(repr=False)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.rule.start + 1}"

    def as_json(self) -> dict[str, str | int]:
        return {"file": self.file, "line": self.rule.start + 1, "text": self.rule.text}


class Inventory:
    """A file that cannot be read is left out, and named in `skipped`."""

    def __init__(self, site: Site) -> None:
        self._workspace, self._policy = site.workspace, site.policy
        self.skipped: list[str] = []
        self.unread = Counter[str]()

    def matching(self, patterns: Iterable[str]) -> Iterator[str]:
        workspace = self._workspace
        for pattern in map(workspace.expand, patterns):
            fixed, star, _ = pattern.partition("*")
            if not star:
                yield from [pattern] if workspace.path(pattern).is_file() else []
                continue
            folder = fixed[: fixed.rfind("/") + 1]
            if not self._may_walk(folder):
                continue
            # pathlib's `**`, unlike glob's, does not follow a link into a loop or out of the project.
            found = (path for path in workspace.path(folder).glob(pattern.removeprefix(folder)) if path.is_file())
            yield from sorted(folder + path.relative_to(workspace.path(folder)).as_posix() for path in found)

    def _may_walk(self, folder: str) -> bool:
        try:
            return bool(real_path(folder.rstrip("/"), self._workspace, self._policy))
        except KmgrulesError as error:
            self._skip(error)
            return False

    def _skip(self, error: KmgrulesError) -> None:
        """A few are named, so that the names in a repository cannot crowd out what else is being said."""
        line = self._policy.say("not-read", cause=str(error)[:_LONGEST_CAUSE])
        if line not in self.skipped and len(self.skipped) <= _MOST_SKIPPED:
            self.skipped.append(line if len(self.skipped) < _MOST_SKIPPED else self._policy.say("not-read-more"))

    def texts(self, files: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each distinct file once, however many names it has."""
        seen = set()
        for shown in files:
            try:
                path = real_path(shown, self._workspace, self._policy)
                data = read_bytes(path, MAX_FILE_BYTES)
                if (identity := (path.stat().st_dev, path.stat().st_ino)) not in seen:
                    seen.add(identity)
                    yield shown, decode(data, shown)[0]
            except KmgrulesError as error:
                self._skip(error)

    def own_files(self) -> list[str]:
        """The rule and preference files of the policy's targets, wherever a layer has moved them."""
        return [
            target.file for target in self._policy.model.target.values() if target.family in (Family.RULE, Family.ME)
        ]

    def rules(self, *first: str) -> Iterator[SavedRule]:
        return self.rules_in([*first, *self.own_files(), *self._policy.model.files.in_force])

    def rules_in(
        self, patterns: Iterable[str], *, with_examples: bool = False, most_lines: int = 0
    ) -> Iterator[SavedRule]:
        """With `most_lines`, the rest of a longer file is only counted, in `unread`."""
        for shown, text in self.texts(dict.fromkeys(self.matching(patterns))):
            if most_lines and (head := re.match(rf"(?:.*+\n){{{most_lines}}}(?:[ \t].*+\n){{0,100}}", text)):
                self.unread[shown] = sum(1 for _ in _ITEM.finditer(text, head.end() - 1))
                text = head[0]
            yield from (
                SavedRule(shown, rule) for rule in RuleFile(text, self._policy).rules(with_examples=with_examples)
            )

    def listed(self) -> list[SavedRule]:
        """For showing: list items, and the paragraphs that give an order. The rest is description."""
        orders = self._policy.model.files.paragraph_rule
        return [saved for saved in self.rules() if saved.rule.is_item or self._policy.occurs(orders, saved.rule.text)]
