"""The built-in delegate: the only code that writes RULES.md and its topic files."""

from collections.abc import Callable
from textwrap import indent

from kmgrules._errors import WriteError
from kmgrules._evolve import batch
from kmgrules._evolve.boundary import RULES, delegated_edits
from kmgrules._evolve.candidates import split_template
from kmgrules._evolve.project import Project, topic_file, topics_in
from kmgrules._workspace.document import Document
from kmgrules._workspace.rulefile import RuleFile
from kmgrules._workspace.safe_text import inert_block
from kmgrules._workspace.writer import Edits

_COMMON = "common"
_FLAT_MARK = "<!-- unikit:rules-layout flat -->"
_SKELETON = ["", "## Topics", "", "| Topic | Load when |", "|---|---|", "", "## Common"]


class BuiltInDelegate:
    def __init__(self, project: Project, commit: Callable[[Edits], object]) -> None:
        self._project, self._commit = project, commit

    def __call__(self, numbered: str) -> str:
        project = self._project
        edits = delegated_edits(project.site)
        # Read apart from `edits`, which writes in the order opened: topic files must land before the root.
        root_text = delegated_edits(project.site).open(RULES).text
        topics = {
            slug: about
            for slug, about in topics_in(root_text).items()
            if project.workspace.probe("file", topic_file(slug))
        }
        keywords = {slug: project.policy.stemmer.stems(about) for slug, about in topics.items()}
        rows, added = [], dict[str, list[str]]()
        for rule in batch.read_batch(numbered):
            rows.append(row := self._judge(rule, keywords))
            if row.outcome == batch.ADDED:
                added.setdefault(row.topic or _COMMON, []).append(rule)
        for topic in sorted(added, key=lambda topic: topic == _COMMON):
            self._append(edits.open(RULES if topic == _COMMON else topic_file(topic)), added[topic])
        self._commit(edits)
        return batch.write_report(rows)

    def _judge(self, rule: str, keywords: dict[str, set[str]]) -> batch.Row:
        project, parts = self._project, split_template(rule, self._project)
        for known, outcome in (
            (project.project_rules, batch.SKIPPED_DUPLICATE),
            (project.knowledge_base, batch.ALREADY_COVERED),
        ):
            if saved := known.covering(*parts):
                return batch.Row(outcome, None, saved.place)
        stems = project.policy.stemmer.stems(rule)
        best = max(keywords, key=lambda slug: len(keywords[slug] & stems), default=_COMMON)
        return batch.Row(batch.ADDED, best if stems & keywords.get(best, set()) else _COMMON)

    def _append(self, document: Document, rules: list[str]) -> None:
        policy = self._project.policy
        file = RuleFile(document.text, policy)
        if file.generated_notice:
            raise WriteError(self._project.say("evolve-generated", file=document.shown, notice=file.generated_notice))
        headings = [block.text for block in file.blocks if block.kind == "heading"]
        has_topics = document.shown == RULES and "Topics" in headings
        is_empty = document.shown == RULES and not any(line.startswith("- ") for line in file.lines)
        if is_empty and not has_topics and _FLAT_MARK not in document.text:
            document.append(([] if document.text.strip() else policy.say("evolve-rules-title").split("\n")) + _SKELETON)
            file, has_topics = RuleFile(document.text, policy), True
        entries = [f"- {indent(inert_block(rule), '  ').lstrip()}" for rule in rules]
        at, before, _, after = file.place(document.shown, "", section="Common") if has_topics else file.end_of_file()
        document.insert(at, before, entries, after)
