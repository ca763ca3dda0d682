"""A draft as the person and the host see it: the inline suggestion and its payload."""

from typing import Any

from attrs import field, frozen

from kmgrules._decide.draft import Draft
from kmgrules._decide.routing import RULE_FAMILIES, Router
from kmgrules._policy.policy import fill
from kmgrules._policy.schema import Question
from kmgrules._vocabulary import Kind, Scope
from kmgrules._workspace.platforms import UNKNOWN, native_file


@frozen(kw_only=True)
class Suggestion:
    """One offer. `scope` and `target_file` are None until there is enough to route."""

    kind: Kind
    source_quote: str
    rule_preview: str
    scope: Scope | None
    target_file: str | None
    shortcuts: tuple[str, ...]
    question: str | None
    warnings: tuple[str, ...]
    _rendered: str = field(repr=False)
    _extras: tuple[tuple[str, str | bool], ...] = field(repr=False)
    _draft: Draft = field(repr=False)

    def render(self) -> str:
        """The lines to show under the agent's reply."""
        return self._rendered

    def payload(self) -> dict[str, Any]:
        """What a writer needs, as JSON-ready values."""
        return {
            "rule_preview": self.rule_preview,
            "target_file": self.target_file,
            "scope": self.scope and self.scope.value,
            "source_quote": self.source_quote,
            **dict(self._extras),
        }


def present(draft: Draft, router: Router) -> Suggestion:
    policy, detected = router.policy, router.detected
    question = question_text(draft, router)
    shortcuts = _shortcuts(draft, router) if draft.scope else ()
    values = {"preview": draft.text, "file": _destination(draft, router), "shortcuts": " / ".join(shortcuts)}
    if draft.kind is Kind.DOC_UPDATE:
        lines = [policy.say("offer-doc-update", **values)]
    elif not draft.file:
        lines = [f'"{draft.text}"'] if draft.text else []
    else:
        lines = [
            policy.say("offer-rule" if draft.kind is Kind.RULE else "offer-capture", **values, **labels(draft, router))
        ]
    lines += [policy.say("warning", warning=warning) for warning in draft.warnings]

    platform = draft.platform or detected.platform
    extras: dict[str, str | bool] = {"session_context": draft.context or policy.say("no-context")}
    extras |= {"platform": platform} if platform != UNKNOWN else {}
    extras["agents_present"] = detected.agents_present
    intended = draft.scope or (Scope(draft.kind) if draft.kind in (Kind.LESSON, Kind.ADR) else None)
    if intended and (command := policy.model.target[intended].command):
        extras["command"] = command
    return Suggestion(
        kind=draft.kind,
        source_quote=draft.quote,
        rule_preview=draft.text,
        scope=draft.scope,
        target_file=draft.file,
        shortcuts=shortcuts,
        question=question,
        warnings=draft.warnings,
        rendered="\n".join([*lines, question] if question else lines),
        extras=tuple(extras.items()),
        draft=draft,
    )


def question_text(draft: Draft, router: Router) -> str | None:
    policy, options = router.policy, list(draft.options)
    if draft.question is None:
        return None
    if draft.question is Question.PLATFORM:
        *others, last = router.detected._indicators or ("",)
        return policy.say("ask-platform" if len(others) == 1 else "ask-platforms", others=", ".join(others), last=last)
    if draft.question is Question.REFERENT:
        listed = "".join(f"\n- {option}" for option in options)
        return policy.say("ask-referent", options=listed) if options else policy.say("ask-what")
    if draft.question is Question.PLATFORM_FILE:
        options = [native_file(name, policy, router.workspace) for name in options]
    elif draft.question is Question.SUBFILE:
        options = [option.rpartition("/")[2] for option in options]
        options[-1] = policy.say("default-file", file=options[-1])
    listed = "".join(f"\n{number}. {option}" for number, option in enumerate(options, 1))
    return policy.say(f"ask-{draft.question}", options=listed, situation="".join(options[:1]))


def _is_shared_with_agents(draft: Draft, router: Router) -> bool:
    platform = draft.platform or router.detected.platform
    if platform == UNKNOWN or not router.detected.agents_present:
        return False
    native = native_file(platform, router.policy, router.workspace)
    return router.workspace.is_same_file(native, router.policy.model.layout.agents_file)


def _shortcuts(draft: Draft, router: Router) -> tuple[str, ...]:
    if router.target(draft).family not in RULE_FAMILIES:
        return router.policy.model.layout.capture_shortcuts
    has_platform = bool(draft.platform or router.detected.candidates)
    shown = {
        "platform": draft.platform_specific and has_platform,
        "platform-rule": draft.platform_specific and not has_platform,
        "agents": router.detected.agents_present
        and not (draft.platform_specific and _is_shared_with_agents(draft, router)),
    }
    return tuple(name for name in router.policy.model.layout.shortcuts if shown.get(name, True))


def _destination(draft: Draft, router: Router) -> str:
    section = router.target(draft).section if draft.scope is Scope.PLATFORM_SPECIFIC else ""
    return f"{draft.file} § {section}" if section else draft.file or ""


def labels(draft: Draft, router: Router) -> dict[str, str]:
    policy, target = router.policy, router.target(draft)
    row = policy.model.platform.get(draft.platform or router.detected.platform)
    label = target.label
    if draft.scope is Scope.PLATFORM_SPECIFIC and _is_shared_with_agents(draft, router):
        label = policy.say("label-shared")
    elif draft.scope is Scope.PROJECT_RULE and draft.platform_specific and not row:
        label = policy.say("label-no-platform")
    label = fill(label, {"platform": row.name if row else ""})
    return {"label": label, "type": f"{target.name} ({label})" if label else target.name}
