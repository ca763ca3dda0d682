"""The two kinds of Markdown that evolve writes itself: skill-context entries and the evolution log."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count
from textwrap import indent

from kmgrules._evolve.boundary import EVOLUTIONS, SKILL_CONTEXT
from kmgrules._evolve.candidates import Candidate
from kmgrules._workspace.document import Entry
from kmgrules._workspace.rulefile import RuleFile
from kmgrules._workspace.safe_text import inert, inert_block
from kmgrules._workspace.writer import Edits

TIME_FORMAT = "%Y-%m-%d %H:%M"
_LAST_UPDATED = re.compile(r">\s*Last updated:")


def add_to_skill_context(skill: str, rules: Sequence[Candidate], edits: Edits, now: datetime) -> None:
    document, updated = edits.open(SKILL_CONTEXT.format(skill=skill)), f"> Last updated: {now:{TIME_FORMAT}}"
    if not document.text.strip():
        notice = "> Managed by `/unikit-evolve` and `/unikit-skills-context`. Do not edit manually."
        document.append([f"# Project Rules for /{skill}", "", notice, updated, "", "## Rules"])
    entries = [
        f"### {inert(rule.name)}\n**Source**: {inert(', '.join(rule.sources))}\n**Rule**: {inert_block(rule.text)}"
        for rule in rules
    ]
    file = RuleFile(document.text, edits.policy)
    at, heading = file.end_of_section("Rules")
    lines = [*heading, *(line for entry in entries for line in ("", *entry.split("\n")))]
    document.splice(at, at, lines + [""] * bool(at < len(file.lines) and file.lines[at].strip()))
    document.entries += map(Entry, entries)
    stamps = [number for number, line in enumerate(file.lines[:at]) if _LAST_UPDATED.match(line)]
    if stamps:
        document.splice(stamps[0], stamps[0] + 1, [updated])


def add_log(
    summary: Mapping[str, object],
    added: Sequence[tuple[Candidate, str | None]],
    patterns: Counter[str],
    edits: Edits,
    now: datetime,
) -> str:
    """`added` pairs each rule with the report's Topic, if it gave one. Returns the log's name."""
    names = (f"{EVOLUTIONS}/{now:%Y-%m-%d-%H.%M}{f'_{number}' * (number > 1)}.md" for number in count(1))
    name = next(name for name in names if not edits.workspace.path(name).exists())
    lines = [f"# Evolution: {now:{TIME_FORMAT}}", "", "## Intelligence Summary"]
    lines += [*(f"- {label}: {value}" for label, value in summary.items()), "", "## Rules Added", ""]
    for rule, topic in added:
        prose, _, template = inert_block(rule.text).partition("\n")
        lines.append(f"- {prose} <- Source: {inert(', '.join(rule.sources))}")
        lines += [f"  **Topic:** {inert(topic)}"] if topic else []
        lines += [indent(template, "  ")] if template else []
    lines += [""] * bool(added) + ["## Patterns Identified"]
    lines += [f"- {inert(pattern)}: {times} occurrences" for pattern, times in patterns.most_common()]
    edits.open(name).rewrite("\n".join(lines) + "\n")
    return name
