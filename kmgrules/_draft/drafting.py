"""Turn the hits that fire into drafts: one for each rule, and one in all where a rule and a capture request meet."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from attrs import evolve

from kmgrules._detect.evaluator import Hit
from kmgrules._detect.message import Message, Passage
from kmgrules._draft import wording
from kmgrules._draft.draft import Draft
from kmgrules._draft.placing import route, with_referent
from kmgrules._draft.questions import COMPLETE, WhichReferent
from kmgrules._draft.referents import referents
from kmgrules._matching.letters import pieces
from kmgrules._matching.sentence import Clause, Span
from kmgrules._vocabulary import Kind
from kmgrules._workspace.site import Site

_CONTEXT_CHARACTERS = 240
_CONTEXT_TAIL = 1000
_QUOTED_LINES = 10


class Drafter:
    def __init__(self, message: Message, turns: Sequence[str], site: Site) -> None:
        self._message, self._turns, self._site, self._policy = message, turns, site, site.policy

    def drafts(self, hits: list[Hit]) -> list[Draft]:
        most = self._policy.model.detection.most_suggestions
        outranked = {kind for hit in hits for kind in self._policy.model.outranks.get(hit.trigger.kind, ())}
        hits = [hit for hit in hits if hit.trigger.kind not in outranked]
        rules = [hit for hit in hits if hit.trigger.kind is Kind.RULE]
        requests = self._first_of_each_kind([hit for hit in hits if hit.trigger.kind is not Kind.RULE])
        request = ""
        if rules and (capture := requests.get(Kind.CAPTURE)):
            has_content = "content" in capture.match.captures
            if not has_content or any(hit.passage is capture.passage for hit in rules):
                request = self._request(requests.pop(Kind.CAPTURE))
                rules += [capture] * has_content
        taken = {hit.passage for hit in rules}
        unique: dict[tuple[bytes, ...], Draft] = {}
        others = (self._requested(hit, taken) for hit in requests.values())
        for draft in chain(others, self._rules(rules, request)):
            unique.setdefault(tuple(pieces(draft.text)), draft)
            if len(unique) >= most:
                break
        whole = [draft for draft in unique.values() if draft.question != COMPLETE]
        context = self._context()
        return [evolve(draft, context=context) for draft in whole or list(unique.values())[:1]]

    @staticmethod
    def _first_of_each_kind(hits: list[Hit]) -> dict[Kind, Hit]:
        best: dict[Kind, Hit] = {}
        for hit in sorted(hits, key=lambda hit: ("content" not in hit.match.captures, hit.trigger.unasked)):
            best.setdefault(hit.trigger.kind, hit)
        return best

    def _rules(self, hits: list[Hit], request: str) -> Iterator[Draft]:
        leads: dict[Clause, tuple[int, Hit]] = {}
        # Where a trigger says where the rule starts, that beats the earliest match in the clause.
        for hit in sorted(hits, key=lambda hit: (self._stated_at(hit) is None, hit.match.first)):
            first = self._stated_at(hit)
            if hit.clause not in leads:
                leads[hit.clause] = (
                    wording.lead_in(hit.clause, hit.match.first, self._policy) if first is None else first,
                    hit,
                )
        ordered = sorted(leads.values(), key=lambda lead: lead[1].span)
        for at, (first, hit) in enumerate(ordered):
            if hit.trigger.introduces and (items := self._message.introduced_by(hit.passage)):
                yield from (self._rule(hit, item.span, "", request) for item in items)
                continue
            sentence, stop = hit.clause.sentence, hit.passage.end
            if at + 1 < len(ordered):
                following = ordered[at + 1][1].clause
                stop = min(stop, following.sentence.spans[following.first][0])
            first = min(first, hit.clause.last - 1)
            stated = wording.extent(sentence, first, max(first + 2, self._fixed_words_end(hit)), stop, self._policy)
            span = stated.start, self._with_qualifier(hit.passage, stated.end)
            why = stated.why or self._antecedent(self._message.text[slice(*span)], hit.passage)
            yield self._rule(hit, span, why, request)

    @staticmethod
    def _fixed_words_end(hit: Hit) -> int:
        """The rule is not cut short inside the words that its trigger spells out."""
        open_ended = [first + 2 for first, last in hit.match.captures.values() if last == hit.clause.last]
        return min(open_ended, default=hit.match.last)

    @staticmethod
    def _stated_at(hit: Hit) -> int | None:
        span = hit.match.captures.get("rule") or hit.match.captures.get("content")
        return span[0] if span else None

    def _with_qualifier(self, passage: Passage, end: int) -> int:
        """ "Never push. Unless I say so." is one rule."""
        following, words = next(self._message.after(passage), None), self._policy.model.wording
        if not following or self._message.text[end : passage.end].strip():
            return end
        is_wrapped = self._message.text[end : following.start] in ("\n", "\r\n", " \n") and following.text[0].islower()
        patterns = [words.continues, words.wraps] if is_wrapped else [words.continues]
        return following.end if any(self._policy.occurs(pattern, following.text) for pattern in patterns) else end

    def _antecedent(self, quote: str, passage: Passage) -> str:
        """ "Never bump it" means little without the sentence before it."""
        is_dangling = passage.number and self._policy.occurs(self._policy.model.wording.dangling, quote)
        return self._message.passages[passage.number - 1].text[-_CONTEXT_CHARACTERS:] if is_dangling else ""

    def _draft(self, hit: Hit, span: Span, **more: Any) -> Draft:
        return Draft(quote=self._message.text[slice(*span)], span=span, trigger=hit.name, score=hit.score, **more)

    def _rule(self, hit: Hit, span: Span, why: str, request: str) -> Draft:
        text = wording.preview(self._message.text[slice(*span)], self._policy)
        return route(self._draft(hit, span, kind=Kind.RULE, text=text, why=why, request=request), self._site)

    @staticmethod
    def _request(hit: Hit) -> str:
        content = hit.match.captures.get("content")
        return hit.clause.sentence.quote(hit.match.first, content[0] if content else hit.clause.last)

    def _requested(self, hit: Hit, taken: set[Passage]) -> Draft:
        message, kind = self._message, hit.trigger.kind
        draft = self._draft(hit, hit.span, kind=kind, text="", request=self._request(hit), unasked=hit.trigger.unasked)
        if kind is Kind.DOC_UPDATE:
            return evolve(draft, text=wording.as_sentence(draft.quote, self._policy))
        if content := hit.match.captures.get("content"):
            is_closed = hit.passage in taken or content[0] + 1 < content[1] < hit.clause.last
            stop = hit.clause.sentence.span(*content)[1] if is_closed else hit.passage.end
            quote = message.text[hit.span[0] : stop].rstrip()
            draft = evolve(draft, quote=quote, span=(hit.span[0], hit.span[0] + len(quote)))
            options = [message.text[hit.clause.sentence.span(*content)[0] : stop]]
        elif items := message.introduced_by(hit.passage):
            options = ["; ".join(item.text.rstrip(".;") for item in items)]
        else:
            nearby = [
                passage
                for passage in message.passages[: hit.passage.number + 3]
                if passage not in taken and (passage is not hit.passage or hit.trigger.unasked)
            ]
            options = (
                self._said_before(hit)
                or self._quoted()
                or referents(nearby, self._turns, self._policy, self._site.facts)
            )
        if hit.trigger.unasked:
            options = options[-1:] or [hit.passage.text]
        if len(options) != 1:
            return evolve(draft, question=WhichReferent(tuple(options)))
        draft = with_referent(draft, options[0], self._site)
        states_rule = content and draft.scope and draft.is_rule(self._policy)
        return evolve(draft, kind=Kind.RULE) if states_rule else draft

    def _said_before(self, hit: Hit) -> list[str]:
        """The referent in "the freeze starts on Friday, remember that"."""
        before = self._message.text[hit.passage.start : hit.span[0]]
        words, marks = self._policy.model.wording, self._policy.model.marks
        is_set_off = before.rstrip().endswith(tuple(mark.strip() for group in marks.values() for mark in group))
        is_statement = is_set_off and len(pieces(before)) > words.minimum_words + 1
        return [before] if is_statement and not self._policy.occurs(words.no_referent, before) else []

    def _quoted(self) -> list[str]:
        """A quotation triggers nothing, but it can be pointed at."""
        masks = self._policy.model.mask
        quoted = (masked for masked in self._message.masked if masks[masked.rule].referable)
        lines = [self._message.text[start:end].strip(" \t\r\n>") for _, start, end in islice(quoted, _QUOTED_LINES)]
        return [" ".join(lines)] if any(lines) else []

    def _context(self) -> str:
        if not self._turns:
            return ""
        passages = Message(self._turns[-1][-_CONTEXT_TAIL:], self._policy).passages
        said = " ".join(" ".join(passage.text for passage in passages[-3:] if passage.pieces).split())
        return said if len(said) <= _CONTEXT_CHARACTERS else "…" + said[-_CONTEXT_CHARACTERS:].partition(" ")[2]
