"""The outcome of one evaluation, with the trace behind it."""

from collections.abc import Iterator, Sequence

from attrs import field, frozen

from kmgrules._decide.evaluator import CERTAIN, Hit
from kmgrules._decide.message import Message
from kmgrules._decide.suggestion import Suggestion
from kmgrules._matching.sentence import Span
from kmgrules._policy.policy import Compiled

_EXCERPT = 100
_MOST_TRACED = 100


@frozen
class Step:
    """One rule's part in the outcome."""

    rule: str
    source: str
    span: Span
    text: str
    verdict: str
    why: str
    details: tuple["Step", ...] = ()

    def lines(self) -> Iterator[str]:
        yield f"{self.rule} ({self.source}) at {self.span[0]}-{self.span[1]} {self.text!r}: {self.verdict}"
        if self.why:
            yield f"  {self.why}"
        yield from (f"  {line}" for detail in self.details for line in detail.lines())


@frozen
class Result:
    """True if there is a suggestion."""

    suggestions: tuple[Suggestion, ...] = ()
    _steps: tuple[Step, ...] = field(default=(), repr=False)
    _routes: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return bool(self.suggestions)

    def explain(self) -> str:
        """The spans, rule ids and policy files behind each suggestion, or behind the silence."""
        lines = [line for step in self._steps for line in step.lines()]
        if not any(step.rule.startswith("trigger.") for step in self._steps):
            lines.append("No trigger matches the person's own words.")
        return "\n".join([*lines, *(self._routes or ["Nothing is suggested."])])


SILENCE = Result()


def conclude(message: Message, hits: list[Hit], suggestions: Sequence[Suggestion]) -> Result:
    policy = message.policy

    def step(rule: str, span: Span, verdict: str, why: str = "", details: tuple[Step, ...] = ()) -> Step:
        excerpt = message.text[span[0] : min(span[1], span[0] + _EXCERPT)].strip()
        return Step(rule, policy.origins[rule], span, excerpt, verdict, why, details)

    steps = [step(f"mask.{name}", (start, end), "masked") for name, start, end in message.masked[:_MOST_TRACED]]
    for hit in hits[:_MOST_TRACED]:
        details = []
        for name, span in hit.cancelled_by.items():
            guard = policy.model.guard[name.removeprefix("guard.")]
            details.append(step(name, span, f"yields to {guard.yield_to}" if guard.yield_to else "cancels", guard.why))
        for name, span in hit.evidence.items():
            details.append(step(name, span, f"{policy.model.evidence[name.removeprefix('evidence.')].weight:+}"))
        steps.append(step(f"trigger.{hit.name}", hit.span, _verdict(hit, policy), hit.trigger.why, tuple(details)))
    return Result(tuple(suggestions), tuple(steps), tuple(_route(one, policy) for one in suggestions))


def _verdict(hit: Hit, policy: Compiled) -> str:
    if hit.cancelled_by or hit.unmet:
        return "cancelled" if hit.cancelled_by else f"silent: {hit.unmet}"
    verdict = "fires" if hit.fires else "too weak"
    if hit.trigger.weight is None and hit.score > CERTAIN // 2:
        return verdict
    return f"{verdict}, score {hit.score} against a threshold of {policy.threshold}"


def _route(suggestion: Suggestion, policy: Compiled) -> str:
    draft = suggestion._draft
    names = (f"{section}.{draft.route}" for section in ("route", "capture_route"))
    reasons = [name for name in names if name in policy.origins][:1] + [f"signal.{name}" for name in draft.signals]
    by = ", ".join(f"{name} ({policy.origins[name]})" for name in reasons)
    return f"{draft.kind} {draft.text!r} → {draft.file or 'no target'}" + (f", by {by}" if by else "")
