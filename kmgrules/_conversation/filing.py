"""Plan the edits that file a draft, and find what is in the way."""

from __future__ import annotations

import json
import os
from datetime import date
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from kmgrules._draft.draft import Draft
from kmgrules._errors import WriteError
from kmgrules._policy.catalogue import fill
from kmgrules._policy.policy import Compiled
from kmgrules._rulebook.compare import Parsed, relate, supersedes, worth_parsing
from kmgrules._rulebook.inventory import Inventory, SavedRule
from kmgrules._vocabulary import Relation
from kmgrules._workspace.document import Document, real_path
from kmgrules._workspace.git import ensure_ignored
from kmgrules._workspace.platforms import source_of
from kmgrules._workspace.rulefile import ExistingRule, RuleFile
from kmgrules._workspace.safe_text import check_savable, inert
from kmgrules._workspace.secrets import holds_secret
from kmgrules._workspace.workspace import free_name
from kmgrules._workspace.writer import Edits

if TYPE_CHECKING:
    from kmgrules._policy.schema.drafting import Target

Conflict = tuple[Relation, SavedRule]
_TITLE_CHARACTERS = 60
_INDEX_CHARACTERS = 80


def conflicts(draft: Draft, inventory: Inventory, edits: Edits) -> list[Conflict]:
    """The duplicates and contradictions in the target and the other files in force."""
    policy, file = edits.policy, draft.file or ""
    text = inert(draft.text)
    if not draft.is_rule(policy):
        folder, _, name = file.rpartition("/")
        siblings = (f"{folder}/{other}" for other in edits.workspace.names(f"{folder}/") if other.endswith(name[-12:]))
        wanted = [inert(sentence) for sentence in policy.reader.split(draft.text)]
        same = (shown for shown, content in inventory.texts(siblings) if all(part in content for part in wanted))
        return [(Relation.SAME, SavedRule(shown, ExistingRule(text, 0, 0, is_item=False))) for shown in same]
    new = Parsed(text, policy)
    is_near = worth_parsing(new)
    near = (saved for saved in inventory.rules(file) if is_near(saved.rule.text))
    found = ((relate(new, Parsed(saved.rule.text, policy)), saved) for saved in near)
    return [conflict for conflict in found if conflict[0] is not Relation.DIFFERENT]


def remove(replaced: list[Conflict], draft: Draft, edits: Edits) -> None:
    for _, saved in sorted(replaced, key=lambda conflict: -conflict[1].rule.start):
        document, rule = edits.open(saved.file), saved.rule
        file = RuleFile(document.text, edits.policy)
        if obstacle := _obstacle_to_removing(rule, file, draft, edits.policy):
            raise WriteError(edits.policy.say(obstacle, place=saved.place))
        document.replace(rule.start, rule.end, [])


def _obstacle_to_removing(rule: ExistingRule, file: RuleFile, draft: Draft, policy: Compiled) -> str:
    """Only a list item that is just that one rule is removed: anything more would take other text with it."""
    inside = [block for block in file.blocks if rule.start <= block.start < rule.end]
    has_more = any(block.kind not in ("item", "paragraph", "bullet_list", "ordered_list") for block in inside) or any(
        rule.start < other.start < rule.end for other in file.rules()
    )
    if not rule.is_item or has_more or not supersedes(Parsed(inert(draft.text), policy), Parsed(rule.text, policy)):
        return "refused-says-more"
    if file.generated_notice or file.is_managed(rule.start):
        return "refused-managed"
    is_secret = holds_secret("".join(file.lines[rule.start : rule.end]), policy)
    return "refused-old-secret" if is_secret else ""


def prepare(draft: Draft, edits: Edits) -> None:
    """What must come before any edit to the target."""
    check_savable(draft.text, edits.policy)
    file = draft.file or ""
    if generated := source_of(file, edits.policy, edits.workspace):
        raise WriteError(edits.policy.say("refused-output", file=file, source=generated[0]))
    if draft.target(edits.policy).ignored and not file.startswith("~/"):
        ensure_ignored(real_path(file, edits.workspace, edits.policy), edits)


def add(draft: Draft, edits: Edits) -> str:
    """Returns the file that the draft goes in."""
    policy, target, file = edits.policy, draft.target(edits.policy), draft.file or ""
    values = {"text": inert(draft.text), "date": date.today().isoformat()}
    if not draft.is_rule(policy):
        return _add_note(draft, target, values, edits)
    has_reason = draft.why and target.why and not holds_secret(draft.why, policy)
    detail = fill(target.why, {"why": inert(draft.why)}) if has_reason else ""
    _add_item(_open(file, edits), policy, fill(target.entry, values), detail, target.section)
    return file


def add_trigger(draft: Draft, situation: str, edits: Edits) -> None:
    policy = edits.policy
    check_savable(situation, policy)
    document = _open(policy.model.layout.triggers_file[draft.target(policy).level], edits)
    entry = fill(policy.model.files.trigger_entry, {"text": inert(draft.text)})
    _add_item(document, policy, entry, section=inert(situation[:1].upper() + situation[1:]))


def _open(shown: str, edits: Edits) -> Document:
    document, model, workspace = edits.open(shown), edits.policy.model, edits.workspace
    if document.text.strip():
        return document
    order = model.files.first_match
    if document.on_disk is None and shown in order and model.files.first_match_when.holds(workspace.holds):
        loaded = next((name for name in order if workspace.probe("file", name)), shown)
        if order.index(loaded) > order.index(shown):
            raise WriteError(edits.policy.say("refused-hiding", file=shown, hidden=loaded))
    for start in model.new_file.values():
        if any(fnmatchcase(shown, name) for name in start.names) and (
            not start.when or start.when.holds(workspace.holds)
        ):
            document.append(start.text.splitlines())
            break
    return document


def _add_item(
    document: Document, policy: Compiled, text: str, detail: str = "", section: str = "", *, at_end: bool = False
) -> None:
    file = RuleFile(document.text, policy)
    at, before, entry, after = file.place(document.shown, text, detail, section, at_end=at_end)
    document.insert(at, before, ["\n".join(entry)], after)


def _add_note(draft: Draft, target: Target, values: dict[str, str], edits: Edits) -> str:
    policy, wanted = edits.policy, PurePosixPath(draft.file or "")
    stem = str(wanted.with_suffix(""))
    document = edits.open(free_name(stem, wanted.suffix, lambda name: os.path.lexists(edits.workspace.path(name))))
    title = _shorten(draft.text.rstrip("."), _TITLE_CHARACTERS)
    parts = {name: list[str]() for name in target.parts}
    for sentence in policy.reader.split(draft.text) if parts else ():
        fitting = (name for name, pattern in target.parts.items() if policy.occurs(pattern, sentence))
        parts[next(fitting, [*parts][-1])].append(sentence)
    sections = {name: inert(" ".join(said)) or policy.say("not-stated") for name, said in parts.items()}
    heading = {"title": inert(title), "description": json.dumps(inert(title), ensure_ascii=False)}
    document.rewrite(fill(target.entry, {**values, **heading, **sections}))
    if target.index:
        link = {"title": inert(title.replace("[", "(").replace("]", ")")), "file": document.path.name}
        entry = fill(policy.model.files.index_entry, {**link, "text": inert(_shorten(draft.text, _INDEX_CHARACTERS))})
        _add_item(edits.open(str(wanted.with_name(target.index))), policy, entry, at_end=True)
    return document.shown


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "…"
