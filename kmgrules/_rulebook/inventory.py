"""The rule files that are in force in a project, and the rules in them."""

from collections.abc import Iterable, Iterator

from attrs import field, frozen

from kmgrules._errors import MAX_FILE_BYTES, KmgrulesError
from kmgrules._policy.choices import Family
from kmgrules._textfile import decode, read_bytes
from kmgrules._workspace.document import real_path
from kmgrules._workspace.rulefile import ExistingRule, RuleFile
from kmgrules._workspace.site import Site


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

    def matching(self, patterns: Iterable[str]) -> Iterator[str]:
        workspace = self._workspace
        for pattern in map(workspace.expand, patterns):
            fixed, star, _ = pattern.partition("*")
            if not star:
                yield from [pattern] if workspace.path(pattern).is_file() else []
                continue
            folder = fixed[: fixed.rfind("/") + 1]
            # pathlib's `**`, unlike glob's, does not follow a link into a loop or out of the project.
            found = (path for path in workspace.path(folder).glob(pattern.removeprefix(folder)) if path.is_file())
            yield from sorted(folder + path.relative_to(workspace.path(folder)).as_posix() for path in found)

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
                self.skipped.append(self._policy.say("not-read", cause=error))

    def own_files(self) -> list[str]:
        """The rule and preference files of the policy's targets, wherever a layer has moved them."""
        return [
            target.file for target in self._policy.model.target.values() if target.family in (Family.RULE, Family.ME)
        ]

    def rules(self, *first: str) -> Iterator[SavedRule]:
        return self.rules_in([*first, *self.own_files(), *self._policy.model.files.in_force])

    def rules_in(self, patterns: Iterable[str], *, with_examples: bool = False) -> Iterator[SavedRule]:
        for shown, text in self.texts(dict.fromkeys(self.matching(patterns))):
            yield from (
                SavedRule(shown, rule) for rule in RuleFile(text, self._policy).rules(with_examples=with_examples)
            )

    def listed(self) -> list[SavedRule]:
        """For showing: list items, and the paragraphs that give an order. The rest is description."""
        orders = self._policy.model.files.paragraph_rule
        return [saved for saved in self.rules() if saved.rule.is_item or self._policy.occurs(orders, saved.rule.text)]
