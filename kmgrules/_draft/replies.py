"""Understand an answer to a suggestion.

A text is a reply only if the policy's reply patterns account for every word of it. So "yes, and fix the tests" is
a new prompt, and an ordinary message that mentions CLAUDE.md writes nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from kmgrules._matching.sentence import Clause
from kmgrules._policy.choices import Action, Ask, Family, Level
from kmgrules._policy.policy import Compiled, enabled

if TYPE_CHECKING:
    from kmgrules._policy.schema.conversation import Reply

_LONGEST_REPLY = 300
_BEFORE_A_NUMBER = re.compile(r"[\s,;.]+(?:and )?(?=\d{1,2}\b)")


@frozen
class Answer:
    action: Action | None = None
    family: Family | None = None
    level: Level | None = None
    platform: str = ""
    asks: Ask | None = None
    option: int | None = None
    wording: str = ""  # new words for the rule
    is_bare: bool = False  # a plain yes or no, which could as well be meant for the agent
    path: str = ""  # an agent's file, if it was named with its folder

    @property
    def names_destination(self) -> bool:
        return bool(self.family or self.level or self.platform)


def read_reply(text: str, policy: Compiled) -> Answer | None:
    parts = list(_parts(text, policy)) if len(text) <= _LONGEST_REPLY else [None]
    if None in parts:
        return _new_wording(text, policy)
    answer = _combine([part for part in parts if part])
    if text.rstrip().endswith(tuple(policy.model.language.question_marks)) and not (answer and answer.family):
        return None
    return answer


def numbered_replies(text: str, policy: Compiled) -> list[tuple[str, Answer]]:
    """The parts of "1 yes, 2 no", if there are several and each is a reply."""
    parts = _BEFORE_A_NUMBER.split(text.strip()) if len(text) <= _LONGEST_REPLY and text.lstrip()[:1].isdigit() else []
    found = [(part, answer) for part in parts if (answer := read_reply(part, policy)) and not answer.wording]
    numbers = {answer.option for _, answer in found if answer.action or answer.names_destination} - {None}
    return found if len(numbers) == len(parts) > 1 else []


def _new_wording(text: str, policy: Compiled) -> Answer | None:
    """ "save rule: NEW WORDING" accepts in other words, and "edit: NEW WORDING" asks to see them first."""
    for pattern, action in ((policy.model.consent.save_as, Action.ACCEPT), (policy.model.consent.reword, None)):
        for sentence, match in policy.reader.search(pattern.step, text[:_LONGEST_REPLY]):
            number = sentence.words[0] if sentence.words[0].isdecimal() and len(sentence.words[0]) < 4 else None
            lead_end = sentence.spans[match.captures.get("wording", match[1:2])[0] - 1][1]
            words = text[lead_end:].lstrip(" \t\r\n:：,–—")
            return Answer(action, option=int(number) if number else None, wording=words.removeprefix("- ").strip())
    return None


def rule_to_forget(text: str, policy: Compiled) -> str:
    """The words that pick out a rule, in a message that only asks for it to go."""
    is_short = len(text) <= _LONGEST_REPLY and len(policy.reader.split(text)) == 1
    for sentence, match in policy.reader.search(policy.model.consent.forget.step, text) if is_short else ():
        return sentence.quote(*match.captures.get("wording", (0, 0))).strip("\"'“”")
    return ""


def named_destination(request: str, policy: Compiled) -> Answer:
    """The place that a capture request names among its other words: "put that in AGENTS.md"."""
    named = [part for part in _parts(request, policy) if part and part.names_destination]
    return _combine(named) or _combine(named[-1:]) or Answer()


def _parts(text: str, policy: Compiled) -> Iterator[Answer | None]:
    """What each stretch of the text means, longest match first; None for a word that no reply pattern knows."""
    meanings = [(rule.match, _meaning(rule)) for rule in enabled(policy.model.reply).values()]
    meanings += [(row.called, Answer(platform=name)) for name, row in enabled(policy.model.platform).items()]
    for clause in policy.reader.unbroken(text):
        steps = [(pattern.step, meaning) for pattern, meaning in meanings]
        starts = [step.anywhere(clause) for step, _ in steps]
        at = 0
        while at < clause.last:
            here = (pair for pair, where in zip(steps, starts, strict=True) if where >> at & 1)
            ends = [(step.match_at(clause, at).last, meaning) for step, meaning in here]
            end, meaning = max(ends, key=lambda pair: pair[0], default=(at, None))
            word = clause.sentence.words[at]
            if meaning and meaning.action is Action.DECLINE and _runs_on(clause, end):
                meaning = evolve(meaning, is_bare=False)  # "no rules" refuses, where "no, rules" redirects
            if meaning and (meaning.platform or meaning.family is Family.AGENTS) and "/" in word:
                # A word leaves out a "~/." before it.
                typed = clause.sentence.text[: clause.sentence.spans[at][1]].split()[-1]
                meaning = evolve(meaning, path=typed.strip("`@(\"'"))
            is_number = end == at and word.isdecimal() and len(word) < 4
            yield Answer(option=int(word), is_bare=True) if is_number else meaning if end > at else None
            at = max(end, at + 1)


def _runs_on(clause: Clause, at: int) -> bool:
    spans = clause.sentence.spans
    return at < clause.last and not clause.sentence.text[spans[at - 1][1] : spans[at][0]].strip()


def _meaning(rule: Reply) -> Answer:
    return Answer(rule.action, rule.family, rule.level, asks=rule.asks, option=rule.option, is_bare=rule.bare)


def _combine(parts: list[Answer]) -> Answer | None:
    parts = [part for part in parts if part.action is not Action.IGNORE]
    platforms = {part.platform for part in parts if part.platform}
    families = {part.family for part in parts if part.family}
    levels = {part.level for part in parts if part.level}
    if platforms:
        families = families - {Family.RULE, Family.MEMORY} | {Family.PLATFORM}  # "a cursor rule"
    elif len(families) > 1:
        families -= {Family.RULE, Family.MEMORY}  # "put the rule in me.md"
    actions = {part.action for part in parts if part.action and not (part.is_bare and (families or levels))}
    if len(actions) > 1:
        actions = {part.action for part in parts if part.action and not part.is_bare}  # "no, replace it"
    options = {part.option for part in parts if part.option is not None}
    meant = (actions, families, levels, platforms, options)
    if not any(meant) or any(len(values) > 1 for values in meant):
        return None
    if Action.DECLINE in actions and (families or levels):
        return None  # it rules a place out, and may not be about the offer at all
    return Answer(
        next(iter(actions), None),
        next(iter(families), None),
        next(iter(levels), None),
        next(iter(platforms), ""),
        next((part.asks for part in parts if part.asks), None),
        next(iter(options), None),
        is_bare=all(part.is_bare for part in parts),
        path=next((part.path for part in parts if part.path), ""),
    )
