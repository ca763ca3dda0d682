"""Take a rule apart for comparison: what it asks or forbids, of what, when, and within which limit."""

import re
from collections.abc import Iterator
from enum import StrEnum

from attrs import Factory, define

from kmgrules._matching.letters import pieces
from kmgrules._matching.sentence import Sentence
from kmgrules._policy.choices import Role
from kmgrules._policy.policy import Compiled
from kmgrules._rulebook.terms import Terms

_LABEL = re.compile(r"\W{0,4}(\w+(?: \w+)?)\**:\**\s")
_DECORATION = re.compile(r"^[<&]|(?:\(\)|=\W*|[/>])$")  # `<img>`, `print()`, `style={}`, `vendor/`
_NUMBER = re.compile(r"\d{1,15}(?:\.\d{1,15})?")
_TRAILING_SIGNS = re.compile(r"[+#]{1,2}")  # C++ is not C#
SHORT_FLAG = re.compile(r"(?<![\w-])-[A-Z]\b")  # -D is not -d
_SIGNS = {"<=": Role.AT_MOST, "≤": Role.AT_MOST, ">=": Role.AT_LEAST, "≥": Role.AT_LEAST}
_NARROWING = [(role,) for role in (Role.EXCEPT, Role.ONLY, Role.NEGATION, Role.WHEN, Role.UNLESS_ASKED)]
_LONGEST_CODE = 6  # words; a longer span is compared whole


class Part(StrEnum):
    MAIN = "main"
    PLACE = "place"
    WHEN = "when"
    BEFORE = "before"
    AFTER = "after"
    EXCEPT = "except"
    REJECTED = "rejected"
    ASIDE = "aside"


_OPENS = {role: Part(role.value) for role in Role if role.value in set(Part)}


@define
class Run:
    """Adjacent meaningful words, such as "public functions"."""

    part: Part
    terms: list[str] = Factory(list)
    is_listed: bool = False  # one of several, joined by "and", "or" or commas


@define
class Directive:
    runs: list[Run] = Factory(list)
    forbids: bool = False
    needs_consent: bool = False
    is_exclusive: bool = False
    is_permission: bool = False
    limit: Role | None = None
    numbers: list[float] = Factory(list)
    implied: set[str] = Factory(set)
    verb: str = ""  # of an order

    def terms(self, *parts: Part) -> set[str]:
        return {term for run in self.runs if run.part in parts for term in run.terms}


def directives(text: str, policy: Compiled) -> list[Directive]:
    label = _LABEL.match(text)
    label = label if label and not policy.occurs(policy.model.comparison.not_a_label, label[1]) else None
    body = (text[label.end() :] if label else text).replace("**", "")
    found = [one for sentence in policy.reader.sentences(body) for one in _read(sentence, policy)]
    implied = policy.derived(Terms).implied
    for one in found:
        one.implied = {extra for term in one.terms(Part.MAIN, Part.PLACE) for extra in implied.get(term, ())}
        one.implied |= policy.stemmer.stems(label[1]) if label else set()
    return [one for one in found if one.terms(Part.MAIN, Part.PLACE)]


def _read(sentence: Sentence, policy: Compiled) -> Iterator[Directive]:
    directive, part, run = Directive(verb=_opening_verb(sentence, policy)), Part.MAIN, None
    is_listed = False
    for item in _items(sentence, policy):
        if isinstance(item, float) and run:
            run.terms.append(str(item))  # "step 2" names something; "with 2 spaces" is an amount
            continue
        if isinstance(item, float):
            directive.numbers += [item] if part is not Part.ASIDE else []
        elif not isinstance(item, Role):
            if run is None:
                directive.runs.append(run := Run(part, is_listed=is_listed))
            run.terms.append(item)
            continue
        elif item is Role.BREAK and directive.terms(Part.MAIN):
            yield _settled(directive)
            directive, part = Directive(), Part.MAIN
        elif item in (Role.AND, Role.PAUSE):
            is_said = part in (Part.MAIN, Part.PLACE) or directive.terms(part)  # not so in "after adding, removing…"
            is_lead_in = (
                item is Role.PAUSE and bool(is_said) and (part is Part.REJECTED or not directive.terms(Part.MAIN))
            )
            part = Part.MAIN if is_lead_in else part
            if run and not is_lead_in:
                run.is_listed = True
            run, is_listed = None, bool(run) and not is_lead_in
            continue
        elif part is not Part.ASIDE and (item is not Role.ASIDE or directive.terms(Part.MAIN)):
            part = _apply(item, directive, part)
        is_listed = is_listed and run is None
        run = None
    yield _settled(directive)


def _opening_verb(sentence: Sentence, policy: Compiled) -> str:
    found = policy.model.comparison.opens_with_verb.step.find(policy.reader.whole(sentence))
    return policy.stemmer.stem(sentence.words[found[0].last - 1]) if found else ""


def _apply(role: Role, directive: Directive, part: Part) -> Part:
    """Note what a marker says about the directive, and give the part that the next words belong to."""
    is_in_condition = part not in (Part.MAIN, Part.PLACE)
    if role is Role.NEGATION and is_in_condition and directive.terms(Part.MAIN):
        directive.runs.append(Run(part, ["¬"]))
    elif role is Role.NEGATION:
        directive.forbids = not directive.forbids
        return Part.MAIN
    elif role is Role.ASK_FIRST:
        directive.needs_consent = directive.forbids = not directive.forbids
        return Part.MAIN
    elif role is Role.UNLESS_ASKED:
        directive.needs_consent = directive.forbids or directive.is_exclusive
        directive.forbids, directive.is_exclusive = directive.needs_consent, False
    elif role in (Role.AT_MOST, Role.AT_LEAST):
        directive.limit = directive.limit or role
    elif role is Role.PLACE and is_in_condition and not (part is Part.REJECTED and directive.terms(part)):
        return part
    directive.is_exclusive |= role is Role.ONLY
    directive.is_permission |= role is Role.MAY
    return _OPENS.get(role, part)


def _settled(directive: Directive) -> Directive:
    """A list of one is no list, and "no more than 50" is the same demand as "at most 50"."""
    for part in Part:
        listed = [run for run in directive.runs if run.part is part and run.is_listed]
        if len(listed) == 1:
            listed[0].is_listed = False
    if directive.limit and directive.numbers and directive.forbids:
        directive.limit = Role.AT_MOST if directive.limit is Role.AT_LEAST else Role.AT_LEAST
        directive.forbids = False
    return directive


def _items(sentence: Sentence, policy: Compiled) -> Iterator[Role | str | float]:
    """The sentence as markers, numbers and terms. Synonyms give one term."""
    clause = policy.reader.whole(sentence)
    vocabulary = policy.derived(Terms).vocabulary
    known = [(step, meaning, where) for step, meaning in vocabulary if (where := step.anywhere(clause))]
    pauses = sentence.marks.get("comma", 0) | sentence.marks.get("colon", 0)
    places = {match.last for match in policy.model.comparison.not_a_choice.step.find(clause)}
    at, is_remark = 0, False
    while at < clause.last:
        gap = sentence.text[sentence.spans[at - 1][1] : sentence.spans[at][0]] if at else ""
        here = [(step.match_at(clause, at).last, meaning) for step, meaning, where in known if where >> at & 1]
        end, meanings = max(here, key=lambda found: found[0], default=(at, ()))
        meanings = (Role.PLACE,) if end in places and meanings == (Role.REJECTED,) else meanings
        # What stands in brackets is a remark, unless it narrows the rule.
        is_remark = meanings[:1] not in _NARROWING if "(" in gap else is_remark and ")" not in gap
        meanings = (Role.REJECTED,) if "(" in gap and meanings == (Role.NEGATION,) else meanings  # "tabs (no spaces)"
        if not is_remark:
            yield from (role for sign, role in _SIGNS.items() if sign in gap)
            yield from [Role.PAUSE] * (pauses >> at & 1 and gap.strip() != ")")
            yield from (meaning for last, marks in here if last == at for meaning in marks)
            yield from meanings if end > at else _plain(sentence, at, policy)
        at = max(end, at + 1)


def _plain(sentence: Sentence, at: int, policy: Compiled) -> Iterator[Role | str | float]:
    word, typed = sentence.words[at], sentence.quote(at, at + 1)
    if not word:
        inner = typed[1:-1].strip("`")
        if len(inner.split()) > _LONGEST_CODE or not pieces(inner):
            yield inner
            return
        # Code and quotations are compared by their words, but mark nothing: `git push --no-verify` forbids nothing.
        items = (item for clause in policy.reader.unbroken(inner) for item in _items(clause.sentence, policy))
        yield from [item for item in items if not isinstance(item, Role)] or [inner]
    elif signs := _TRAILING_SIGNS.match(sentence.text, sentence.spans[at][1]):
        yield word + signs[0]
    elif SHORT_FLAG.fullmatch(flag := typed.strip("`")):
        yield flag
    elif _NUMBER.fullmatch(word):
        yield float(word)
    elif word in policy.model.comparison.number_words:
        yield float(policy.model.comparison.number_words[word])
    elif word in policy.stemmer.small_words:
        yield Role.FILLER
    elif word.replace("-", "").replace("'", "").isalpha() and not word.startswith(
        ("-", policy.model.comparison.negative_prefix)
    ):
        for part in word.split("-"):
            yield (
                float(numbers[part])
                if part in (numbers := policy.model.comparison.number_words)
                else policy.stemmer.stem(part)
            )
    elif (bare := _DECORATION.sub("", word)).replace("/", "").isalpha():
        yield from map(policy.stemmer.stem, filter(None, bare.split("/")))
    else:
        yield bare or word
