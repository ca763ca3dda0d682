"""Choose where a draft goes: signals in its text pick a route, and the workspace settles the file."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property

from attrs import evolve

from kmgrules._decide.draft import Draft
from kmgrules._decide.replies import Answer, named_destination
from kmgrules._decide.wording import is_fragment
from kmgrules._matching.letters import pieces
from kmgrules._policy.policy import Compiled, enabled, fill
from kmgrules._policy.schema import Condition, Family, Level, Question, Route, Target
from kmgrules._vocabulary import Kind, Scope
from kmgrules._workspace.platforms import UNKNOWN, PlatformDetection, detect, native_file
from kmgrules._workspace.workspace import Workspace
from kmgrules.grammars.nodes import Fact, holds

RULE_FAMILIES = (Family.RULE, Family.ME, Family.PLATFORM, Family.AGENTS)
_MEMORY_FAMILIES = (Family.FEEDBACK, Family.PROJECT, Family.REFERENCE)
_SLUG_CHARACTERS = 48


def target_of(draft: Draft, policy: Compiled) -> Target:
    return policy.model.target[draft.scope or Scope.PROJECT_RULE]


class Signals:
    """The policy's signals over one text, each tested at most once."""

    def __init__(self, text: str, policy: Compiled, workspace: Workspace) -> None:
        self._policy, self._workspace = policy, workspace
        self._clauses = [policy.reader.whole(sentence) for sentence in policy.reader.sentences(text)]
        self._known: dict[str, bool] = {}

    @property
    def found(self) -> tuple[str, ...]:
        return tuple(name for name, is_there in self._known.items() if is_there and name in self._policy.model.signal)

    def meet(self, condition: Condition | None) -> bool:
        return condition is None or holds(condition.tree, self._is_true)

    def has(self, name: str) -> bool:
        model = self._policy.model
        if name not in self._known:
            self._known[name] = model.facts.get(name, False)  # also the answer if a condition refers to itself
            if name == "platform_specific":
                self._known[name] = self.meet(model.layout.platform_specific)
            elif name in model.signal:
                self._known[name] = self._policy.signals(name, self._clauses)
        return self._known[name]

    def pick(self, routes: Mapping[str, Route]) -> tuple[str, Route]:
        ranked = sorted(enabled(routes).items(), key=lambda item: item[1].priority)
        fallback = ("", Route(priority=0, target=Scope.PROJECT_RULE))
        return next((item for item in ranked if self.meet(item[1].when)), fallback)

    def _is_true(self, fact: Fact) -> bool:
        return self.has(fact.name) if fact.argument is None else self._workspace.probe(fact.name, fact.argument)


class Router:
    def __init__(self, policy: Compiled, workspace: Workspace) -> None:
        self.policy, self.workspace = policy, workspace

    @cached_property
    def detected(self) -> PlatformDetection:
        return detect(self.policy, self.workspace)

    def target(self, draft: Draft) -> Target:
        return target_of(draft, self.policy)

    def route(self, draft: Draft) -> Draft:
        """Classify a draft that has its text."""
        if draft.kind in (Kind.LESSON, Kind.ADR):
            return self.place(draft, Scope(draft.kind))
        if draft.kind is Kind.RULE:
            draft = self._route_rule(draft)
        else:
            name, route = Signals(draft.text, self.policy, self.workspace).pick(self.policy.model.capture_route)
            is_rule = self.policy.model.target[route.target].family in RULE_FAMILIES
            draft = self._route_rule(draft) if is_rule else self.place(evolve(draft, route=name), route.target)
        named = named_destination(draft.request, self.policy) if draft.request and draft.scope else Answer()
        return self.retarget(draft, named) if named.names_destination else draft

    def _route_rule(self, draft: Draft) -> Draft:
        if is_fragment(draft.text, self.policy):
            return evolve(draft, question=Question.COMPLETE, scope=None, file=None)
        model = self.policy.model
        signals = Signals(draft.quote if draft.kind is Kind.RULE else draft.text, self.policy, self.workspace)
        name, route = signals.pick(model.route)
        is_specific = signals.has("platform_specific")
        named = [key for key, row in model.platform.items() if is_specific and row.signal and signals.has(row.signal)]
        present = [key for key in self.detected.candidates if key in named]
        warnings = self.detected.warnings
        if named and not present and self.detected.candidates:
            warnings += (self.policy.say("platform-absent", name=model.platform[named[0]].name),)
        platform = present[0] if len(present) == 1 else ""
        draft = evolve(draft, platform_specific=is_specific, platform=platform, warnings=warnings, route=name)
        is_homeless = route.target is Scope.PLATFORM_SPECIFIC and not self.detected.candidates
        draft = self.place(draft, Scope.PROJECT_RULE if is_homeless else route.target)
        is_soft = not is_specific and signals.meet(model.layout.soft_platform)
        question = draft.question or (Question.SOFT_PLATFORM if is_soft else route.ask)
        return evolve(draft, question=question, signals=signals.found)

    def retarget(self, draft: Draft, answer: Answer) -> Draft:
        """Move a draft to the family, level or platform that the person named. What they did not name stays."""
        current = self.target(draft)
        family = answer.family or current.family
        if family is Family.MEMORY:
            is_rule = current.family in RULE_FAMILIES
            family = (
                Family.FEEDBACK if is_rule else current.family if current.family in _MEMORY_FAMILIES else Family.PROJECT
            )
        elif family is Family.RULE and not answer.level and current.family in RULE_FAMILIES and draft.scope:
            return draft  # "make it a rule" names no place
        if answer.level is Level.USER and family in (Family.PLATFORM, Family.AGENTS):
            family = Family.RULE
        fitting = {target.level: scope for scope, target in self.policy.model.target.items() if target.family is family}
        if answer.level is Level.USER and Level.USER not in fitting:
            fitting = {Level.USER: Scope.PERSONAL_MEMORY}  # what is asked to be personal never goes in the repository
        scope = fitting.get(answer.level or current.level) or next(iter(fitting.values()), Scope.PROJECT_RULE)
        draft = self.place(evolve(draft, platform=answer.platform or draft.platform), scope)
        return (
            self._ask_platform_file(draft) if answer.asks is Question.PLATFORM_FILE and not answer.platform else draft
        )

    def refreshed(self, draft: Draft) -> Draft:
        """A stored draft, placed again: its file may have been numbered, or its options listed, long ago."""
        if draft.scope is None or (draft.scope is Scope.PERSONAL_RULE and draft.question is not Question.SUBFILE):
            return evolve(draft, question=None) if draft.question is Question.CONFLICT else draft
        return self.place(draft, draft.scope)

    def place(self, draft: Draft, scope: Scope) -> Draft:
        draft = evolve(draft, scope=scope, question=None, options=())
        if scope is Scope.PLATFORM_SPECIFIC:
            return self._place_on_platform(draft)
        if scope is Scope.PERSONAL_RULE:
            return self._place_in_subfile(draft)
        return evolve(draft, file=self._file_name(self.target(draft).file, draft.text))

    def _place_on_platform(self, draft: Draft) -> Draft:
        platform = draft.platform or self.detected.platform
        if platform == UNKNOWN:
            return self._ask_platform_file(draft)
        if not draft.platform and len(self.detected.candidates) > 1:
            draft = evolve(draft, question=Question.PLATFORM, options=self.detected.candidates)
        return evolve(draft, file=native_file(platform, self.policy, self.workspace))

    def _ask_platform_file(self, draft: Draft) -> Draft:
        by_file: dict[str, str] = {}
        for name, row in enabled(self.policy.model.platform).items():
            by_file.setdefault(row.target, name)
        return evolve(draft, file=None, question=Question.PLATFORM_FILE, options=tuple(by_file.values()))

    def _place_in_subfile(self, draft: Draft) -> Draft:
        default = self.target(draft).file
        folder, _, default_name = default.rpartition("/")
        names = [
            name
            for name in self.workspace.names(f"{folder}/")
            if fnmatchcase(name.lower(), self.policy.model.layout.subfiles)
            and name.lower() != default_name
            and self.workspace.probe("file", f"{folder}/{name}")
        ]
        scoring = [name for name in names if self._scores(name.lower(), default_name, draft.text)]
        if len(scoring) == 1:
            return evolve(draft, file=f"{folder}/{scoring[0]}")
        options = (*(f"{folder}/{name}" for name in names), default) if names else ()
        return evolve(draft, file=default, question=Question.SUBFILE if names else None, options=options)

    def _scores(self, name: str, default_name: str, text: str) -> bool:
        rows = [row for row in enabled(self.policy.model.subfile).values() if row.stem_contains in name]
        if rows:
            return any(self.policy.occurs(row.keywords, text) for row in rows)
        stems = self.policy.stemmer.stems
        return not stems(text).isdisjoint(stems(name) - stems(default_name))

    def _file_name(self, template: str, text: str) -> str:
        if "{" not in template:
            return template
        workspace = self.workspace
        words = b" ".join(pieces(text[:200])).decode()
        slug = (words if len(words) <= _SLUG_CHARACTERS else words[:_SLUG_CHARACTERS].rsplit(" ", 1)[0]) or "note"
        places = {"claude": workspace.shown(workspace.claude_folder), "project": workspace.claude_project}
        template = fill(template, {**places, "slug": slug.replace(" ", "-")})
        folder, _, name = template.rpartition("/")
        if "{number}" not in name:
            return template
        taken = (re.search(r"\d{1,9}", other) for other in workspace.names(f"{folder}/") if other[:1] == name[:1])
        return fill(template, {"number": f"{max((int(found[0]) for found in taken if found), default=0) + 1:03}"})
