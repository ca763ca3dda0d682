"""Score a policy on labelled messages, or compare two policies on them."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import Factory, define, frozen

from kmgrules._api import compiled, evaluate
from kmgrules._decide.result import Result
from kmgrules._errors import InputError, KmgrulesError
from kmgrules._policy.policy import Policy
from kmgrules._textfile import lines_of
from kmgrules._vocabulary import Kind

_SCORED_KINDS = (Kind.RULE, Kind.CAPTURE)
_POSITIVE, _NEGATIVE, _SKIPPED = ("rule", "capture"), ("none",), ("code", "unsure", "")


@frozen
class Row:
    place: str
    text: str
    label: str
    previous: str
    weight: float
    scope: str

    def evaluate(self, policy: Policy | None) -> Result:
        try:
            return evaluate(self.text, previous=self.previous, policy=policy)
        except KmgrulesError as error:
            raise InputError(f"{self.place}: {error}") from None


def read_corpus(path: Path) -> Iterator[Row]:
    """JSON Lines with `text`, and optionally `label`, `previous`, `weight` and `scope`."""
    for number, line in enumerate(lines_of(path), 1):
        if line.strip():
            yield _row(line, f"{path}:{number}")


def _row(line: str, place: str) -> Row:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: is not valid JSON: {error}") from None
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise InputError(f'{place}: each line must be a JSON object with a "text" string')
    label, weight = str(record.get("label") or "").strip().lower(), record.get("weight", 1)
    if label not in _POSITIVE + _NEGATIVE + _SKIPPED:
        raise InputError(f'{place}: the label must be rule, capture, none, code or unsure, not "{label}"')
    if type(weight) not in (int, float) or not 0 <= weight < 1e9:
        raise InputError(f"{place}: the weight must be a positive number, not {weight!r}")
    return Row(place, record["text"], label, record.get("previous") or "", weight, str(record.get("scope", "")))


def fires(result: Result) -> bool:
    return any(suggestion.kind in _SCORED_KINDS for suggestion in result.suggestions)


@define
class Score:
    rows: int = 0
    messages: float = 0  # scored rows, each counted `weight` times
    found: int = 0
    missed: list[Row] = Factory(list)
    false_alarms: list[Row] = Factory(list)
    right_by_rule: Counter[str] = Factory(Counter)
    wrong_by_rule: Counter[str] = Factory(Counter)
    scopes_given: int = 0
    scopes_agreed: int = 0

    @property
    def _false_weight(self) -> float:
        return sum(row.weight for row in self.false_alarms)

    @property
    def precision(self) -> float | None:
        return _share(self.found, self.found + self._false_weight)

    @property
    def recall(self) -> float | None:
        return _share(self.found, self.found + len(self.missed))

    @property
    def false_alarms_per_1000(self) -> float | None:
        return _share(1000 * self._false_weight, self.messages)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def score(rows: Iterable[Row], policy: Policy | None) -> Score:
    total, triggers = Score(), compiled(policy).model.trigger
    scored = {f"trigger.{name}" for name, trigger in triggers.items() if trigger.kind in _SCORED_KINDS}
    for row in rows:
        result = row.evaluate(policy)
        total.rows += 1
        if row.label in _SKIPPED:
            continue
        is_positive = row.label in _POSITIVE
        total.messages += 1 if is_positive else row.weight
        if not fires(result):
            total.missed += [row] if is_positive else []
            continue
        rules = {step.rule for step in result._steps if step.verdict.startswith("fires")} & scored
        (total.right_by_rule if is_positive else total.wrong_by_rule).update(rules)
        total.found += is_positive
        total.false_alarms += [] if is_positive else [row]
        scope = result.suggestions[0].scope
        if scope and row.scope in ("project", "personal"):
            total.scopes_given += 1
            total.scopes_agreed += scope.startswith("personal") == (row.scope == "personal")
    return total


def changes(rows: Iterable[Row], before: Policy, after: Policy) -> Iterator[tuple[Row, Result, Result]]:
    """The rows whose suggestions differ between two policies."""
    for row in rows:
        old, new = row.evaluate(before), row.evaluate(after)
        if [one.render() for one in old.suggestions] != [one.render() for one in new.suggestions]:
            yield row, old, new
