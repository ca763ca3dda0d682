"""Give a draft its file: the route's kind of place, settled by what the project and the home folder hold."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from attrs import evolve

from kmgrules._draft import wording
from kmgrules._draft.draft import Draft
from kmgrules._draft.questions import COMPLETE, Conflict, Plain, WhichPlatform, WhichPlatformFile, WhichSubfile
from kmgrules._draft.replies import Answer, named_destination
from kmgrules._draft.routing import Signals, scope_named
from kmgrules._matching.letters import pieces
from kmgrules._policy.catalogue import fill
from kmgrules._policy.choices import RULE_FAMILIES, Ask, Family
from kmgrules._policy.policy import Compiled, enabled
from kmgrules._vocabulary import Kind, Scope
from kmgrules._workspace.platforms import UNKNOWN, native_file, source_of
from kmgrules._workspace.site import Site
from kmgrules._workspace.workspace import Workspace

_SLUG_CHARACTERS = 48


def route(draft: Draft, site: Site) -> Draft:
    """Classify and place a draft. Without a text, it asks for one."""
    policy = site.policy
    if not draft.text:
        return evolve(draft, question=COMPLETE, scope=None, file=None)
    if draft.kind in (Kind.LESSON, Kind.ADR):
        return place(draft, Scope(draft.kind), site)
    if draft.kind is Kind.RULE:
        draft = _route_rule(draft, site)
    else:
        name, chosen = Signals(draft.text, policy, site.facts).pick(policy.model.capture_route)
        is_rule = policy.model.target[chosen.target].family in RULE_FAMILIES
        draft = _route_rule(draft, site) if is_rule else place(evolve(draft, route=name), chosen.target, site)
    named = named_destination(draft.request, policy) if draft.request and draft.scope else None
    return retarget(draft, named, site) if named and named.names_destination else draft


def with_referent(draft: Draft, referent: str, site: Site) -> Draft:
    """Route a capture once it is known what it is about. Only a rule is reworded."""
    draft = route(evolve(draft, text=wording.as_sentence(referent, site.policy), question=None), site)
    if draft.scope and draft.is_rule(site.policy):
        draft = evolve(draft, text=wording.preview(referent, site.policy))
        if wording.is_fragment(draft.text, site.policy):
            return route(evolve(draft, text=""), site)
    return draft


def given(draft: Draft, text: str, site: Site) -> Draft:
    """Route a rule that the person, or their agent, has put into words on purpose."""
    is_fragment = wording.is_fragment(text, site.policy, is_given=True)
    return route(evolve(draft, text="" if is_fragment else text, question=None), site)


def _route_rule(draft: Draft, site: Site) -> Draft:
    policy, model, candidates = site.policy, site.policy.model, site.platforms.candidates
    signals = Signals(draft.quote if draft.kind is Kind.RULE else draft.text, policy, site.facts)
    name, chosen = signals.pick(model.route)
    is_specific = signals.has("platform_specific")
    named = [key for key, row in model.platform.items() if is_specific and row.signal and signals.has(row.signal)]
    present = [key for key in candidates if key in named]
    warnings = site.platforms.warnings
    if named and not present and candidates:
        warnings += (policy.say("platform-absent", name=model.platform[named[0]].name),)
    platform = present[0] if len(present) == 1 else ""
    draft = evolve(draft, platform_specific=is_specific, platform=platform, warnings=warnings, route=name)
    scope = Scope(model.defaults.team_rules) if chosen.target is Scope.PROJECT_RULE else chosen.target
    draft = place(draft, Scope.PROJECT_RULE if scope is Scope.PLATFORM_SPECIFIC and not candidates else scope, site)
    if site.workspace.folders_down and chosen.target is Scope.PROJECT_RULE and signals.meet(model.layout.this_folder):
        return evolve(draft, scope=Scope.PROJECT_RULE, file=_folder_file(site), question=None, signals=signals.found)
    ask = Ask.SOFT_PLATFORM if not is_specific and signals.meet(model.layout.soft_platform) else chosen.ask
    return evolve(draft, question=draft.question or (Plain(ask) if ask else None), signals=signals.found)


def _folder_file(site: Site) -> str:
    """The instruction file of the package that the working folder is in."""
    workspace, model, platform = site.workspace, site.policy.model, site.platforms.platform
    native = native_file(platform, site.policy, workspace) if platform != UNKNOWN else ""
    shared = [name for name in model.files.nested if name.count(".") == 1]  # not the local ones, nor overrides
    names = [name for name in (native, model.layout.agents_file, *shared) if name in shared]
    for folder in reversed(workspace.folders_down):
        present = [name for name in names if workspace.probe("file", folder + name)]
        if present or any(workspace.lists(folder + name) for name in model.layout.package_files):
            return folder + (present or names)[0]
    return workspace.folders_down[-1] + names[0]


def is_for_a_folder(draft: Draft, policy: Compiled) -> bool:
    folder, _, name = (draft.file or "").rpartition("/")
    return draft.scope is Scope.PROJECT_RULE and bool(folder) and folder[0] != "." and name in policy.model.files.nested


def retarget(draft: Draft, answer: Answer, site: Site) -> Draft:
    """Move a draft to the place that the person named."""
    current = draft.target(site.policy)
    if (
        (answer.family or current.family) is Family.RULE
        and not answer.level
        and draft.scope
        and draft.is_rule(site.policy)
    ):
        return draft  # "make it a rule" names no place
    named = evolve(draft, scope=Scope.PROJECT_RULE, file=_named_file(answer, site), question=None)
    if is_for_a_folder(named, site.policy) and site.workspace.path(named.file or "").parent.is_dir():
        return named
    scope = scope_named(answer, current, site.policy)
    draft = place(evolve(draft, platform=answer.platform or draft.platform), scope, site)
    if warning := why_not_there(draft, answer, site):
        return evolve(draft, warnings=(*site.platforms.warnings, warning))
    return _ask_platform_file(draft, site.policy) if answer.asks is Ask.PLATFORM_FILE and not answer.platform else draft


def _named_file(answer: Answer, site: Site) -> str:
    """From the root, for a path that is typed from there or from the working folder. Empty if it leads outside."""
    if answer.path[:1] in ("", "~"):
        return ""
    workspace = site.workspace
    paths = [Path(os.path.normpath(folder / answer.path)) for folder in (workspace.cwd, workspace.root)]
    path = paths[0] if paths[0].parent.is_dir() else paths[1]
    return path.relative_to(workspace.root).as_posix() if path.is_relative_to(workspace.root) else ""


def why_not_there(draft: Draft, answer: Answer, site: Site) -> str:
    """Empty unless a path was named, and the draft's file is another."""
    if not answer.path or f"{draft.file}/".casefold().startswith(f"{_named_file(answer, site) or '/'}/".casefold()):
        return ""
    return site.policy.say("not-a-place", path=answer.path)


def refreshed(draft: Draft, site: Site) -> Draft:
    """A stored draft, placed again: its file may have been numbered, or its choices listed, long ago."""
    if draft.scope is None or (draft.scope is Scope.PERSONAL_RULE and not isinstance(draft.question, WhichSubfile)):
        return evolve(draft, question=None) if isinstance(draft.question, Conflict) else draft
    return evolve(draft, question=None) if is_for_a_folder(draft, site.policy) else place(draft, draft.scope, site)


def place(draft: Draft, scope: Scope, site: Site) -> Draft:
    target = site.policy.model.target[scope]
    template = site.workspace.private(target.file) if target.ignored else target.file
    draft = evolve(draft, scope=scope, question=None, file=_file_name(template, draft.text, site.workspace))
    if scope is Scope.PLATFORM_SPECIFIC:
        draft = _place_on_platform(draft, site)
    if generated := source_of(draft.file or "", site.policy, site.workspace):
        return evolve(draft, file=generated[0])
    if scope is Scope.PROJECT_RULE and "/" in template:
        return evolve(_place_in_subfile(draft, template, site), question=None)
    return _place_in_subfile(draft, template, site) if scope is Scope.PERSONAL_RULE else draft


def _place_on_platform(draft: Draft, site: Site) -> Draft:
    platform, candidates = draft.platform or site.platforms.platform, site.platforms.candidates
    if platform == UNKNOWN:
        return _ask_platform_file(draft, site.policy)
    question = WhichPlatform(candidates) if not draft.platform and len(candidates) > 1 else None
    return evolve(draft, file=native_file(platform, site.policy, site.workspace), question=question)


def _ask_platform_file(draft: Draft, policy: Compiled) -> Draft:
    by_file: dict[str, str] = {}
    for name, row in enabled(policy.model.platform).items():
        by_file.setdefault(row.target, name)
    return evolve(draft, file=None, question=WhichPlatformFile(tuple(by_file.values())))


def _place_in_subfile(draft: Draft, default: str, site: Site) -> Draft:
    folder, _, default_name = default.rpartition("/")
    files = {
        f"{folder}/{name}": name.lower()
        for name in site.workspace.names(f"{folder}/")
        if fnmatchcase(name.lower(), site.policy.model.layout.subfiles)
        and name.lower() != default_name
        and site.workspace.probe("file", f"{folder}/{name}")
    }
    scoring = [file for file, name in files.items() if _scores(name, default_name, draft.text, site.policy)]
    if len(scoring) == 1:
        return evolve(draft, file=scoring[0])
    return evolve(draft, file=default, question=WhichSubfile((*files, default)) if files else None)


def _scores(name: str, default_name: str, text: str, policy: Compiled) -> bool:
    if rows := [row for row in enabled(policy.model.subfile).values() if row.stem_contains in name]:
        return any(policy.occurs(row.keywords, text) for row in rows)
    stems = policy.stemmer.stems
    return not stems(text).isdisjoint(stems(name) - stems(default_name))


def _file_name(template: str, text: str, workspace: Workspace) -> str:
    if "{" not in template:
        return template
    words = b" ".join(pieces(text[:200])).decode()
    slug = (words if len(words) <= _SLUG_CHARACTERS else words[:_SLUG_CHARACTERS].rsplit(" ", 1)[0]) or "note"
    template = fill(workspace.expand(template), {"slug": slug.replace(" ", "-")})
    folder, _, name = template.rpartition("/")
    if "{number}" not in name:
        return template
    taken = (re.search(r"\d{1,9}", other) for other in workspace.names(f"{folder}/") if other[:1] == name[:1])
    return fill(template, {"number": f"{max((int(found[0]) for found in taken if found), default=0) + 1:03}"})
