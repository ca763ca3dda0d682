"""Find the trigger hits in a message, and decide which of them fire.

A hit runs from where its trigger matches to the end of the clause. It fires if its condition holds, no guard within
reach cancels it, and its weight plus the evidence within reach comes to the threshold. Hits that do not fire are
kept with the reason, so that `explain()` can account for silence. Rule order never matters.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from attrs import Factory, define

from kmgrules._decide.message import Message, Passage
from kmgrules._matching.sentence import Clause, Span
from kmgrules._matching.steps import Match
from kmgrules._policy.schema import Condition, Confidence, Evidence, Modifier, Pattern, Reach, Trigger
from kmgrules._workspace.workspace import Workspace
from kmgrules.grammars.nodes import Fact, holds

JUST_ACTED = "just_acted"
CERTAIN = 100
_HITS_PER_SUGGESTION = 10  # several triggers often fire on one rule


@define(eq=False)
class Hit:
    name: str
    trigger: Trigger
    passage: Passage
    clause: Clause
    match: Match
    score: int = 0
    unmet: str = ""
    cancelled_by: dict[str, Span] = Factory(dict)
    evidence: dict[str, Span] = Factory(dict)
    fires: bool = False

    @property
    def span(self) -> Span:
        return self.clause.sentence.span(self.match.first, self.clause.last)


class Evaluator:
    def __init__(self, message: Message, previous: str, facts: frozenset[str], workspace: Workspace) -> None:
        self._message, self._previous, self._facts, self._workspace = message, previous, facts, workspace
        self._policy = message.policy
        self._found_in: dict[tuple[str, object], Span | None] = {}

    def hits(self, shortlist: Callable[[Passage], Iterable[str]]) -> list[Hit]:
        """`shortlist` names the triggers worth trying on a sentence."""
        shortlisted = ((passage, names) for passage in self._message.passages if (names := shortlist(passage)))
        hits, firing = [], 0
        for hit in (hit for passage, names in shortlisted for hit in self._matches(passage, names)):
            hits.append(self._judge(hit))
            firing += hit.fires
            if firing > _HITS_PER_SUGGESTION * self._policy.model.detection.most_suggestions:
                break
        return hits

    def _matches(self, passage: Passage, names: Iterable[str]) -> Iterator[Hit]:
        for name in names:
            trigger = self._policy.model.trigger[name]
            pattern = self._policy.step(trigger.match)
            found = [(passage, clause, match) for clause in passage.clauses for match in pattern.find(clause)]
            if found and trigger.points_at.trees:
                found = list(islice(self._nearest(trigger.points_at, passage), 1))
            yield from (Hit(name, trigger, *place) for place in found)

    def _nearest(self, wanted: Pattern, passage: Passage) -> Iterator[tuple[Passage, Clause, Match]]:
        """For a remark such as "that's how we do it here", which makes a rule of an order close by."""
        for number in (passage.number + distance for distance in (0, -1, 1, -2)):
            for near in self._message.passages[max(number, 0) : number + 1]:
                for clause in near.clauses:
                    yield from ((near, clause, match) for match in self._policy.step(wanted).find(clause))

    def _judge(self, hit: Hit) -> Hit:
        if hit.trigger.confidence is Confidence.MEDIUM and not self._just_acted(hit):
            hit.unmet = "medium confidence, and the previous turn does not show this action"
        elif not self._holds(hit.trigger.when, hit):
            hit.unmet = "its `when` is false"
        hit.score = CERTAIN if hit.trigger.weight is None else hit.trigger.weight
        for name, rule in self._policy.modifiers_of(hit.name).items():
            span = self._reaches(name, rule, hit)
            if span is None or not self._holds(rule.when, hit):
                continue
            if isinstance(rule, Evidence):
                hit.evidence[name] = span
                hit.score += rule.weight
            else:
                hit.cancelled_by[name] = span
        hit.fires = not hit.unmet and not hit.cancelled_by and hit.score >= self._policy.threshold
        return hit

    def _reaches(self, name: str, rule: Modifier, hit: Hit) -> Span | None:
        if not rule.match.trees:
            return hit.span
        key: tuple[str, Passage | None]
        if rule.scope is Reach.MESSAGE:
            passages, key = self._message.passages, (name, None)
        elif name not in hit.passage.modifiers:
            return None
        elif rule.scope is Reach.SENTENCE:
            passages, key = [hit.passage], (name, hit.passage)
        else:
            return self._first_match(rule, [hit.clause], hit.match.first if rule.scope is Reach.OVERLAP else -1)
        if key not in self._found_in:
            clauses = (clause for passage in passages if name in passage.modifiers for clause in passage.clauses)
            self._found_in[key] = self._first_match(rule, clauses, -1)
        return self._found_in[key]

    def _first_match(self, rule: Modifier, clauses: Iterable[Clause], ending_after: int) -> Span | None:
        for clause in clauses:
            for match in self._policy.unexcused(rule, clause):
                if match.last > ending_after:
                    return clause.sentence.span(match.first, match.last)
        return None

    def _holds(self, condition: Condition | None, hit: Hit) -> bool:
        return condition is None or holds(condition.tree, lambda fact: self._is_true(fact, hit))

    def _is_true(self, fact: Fact, hit: Hit) -> bool:
        model, sentence = self._policy.model, hit.clause.sentence
        if fact.argument is not None:
            return self._workspace.probe(fact.name, fact.argument)
        if fact.name in model.shape:
            return self._message.has_shape(fact.name)
        if fact.name in model.signal:
            return self._policy.signals(fact.name, [hit.clause])
        if fact.name == JUST_ACTED:
            return self._just_acted(hit)
        built_in = {"question": sentence.is_question, "list_item": sentence.is_item, "has_previous": self._previous}
        return fact.name in self._facts or bool(built_in.get(fact.name, model.facts.get(fact.name)))

    def _just_acted(self, hit: Hit) -> bool:
        if JUST_ACTED in self._facts or self._policy.model.facts[JUST_ACTED]:
            return True
        if "directive" not in hit.match.captures:
            return bool(self._previous)  # "not like that" names no action: the previous turn is its referent
        action = hit.clause.sentence.quote(*hit.match.captures["directive"])
        return not self._previous_stems.isdisjoint(self._policy.stemmer.stems(action))

    @cached_property
    def _previous_stems(self) -> set[str]:
        return self._policy.stemmer.stems(self._previous)
