"""How text is read, and how two rules are compared."""

from attrs import frozen

from kmgrules._policy.schema.base import Texts
from kmgrules._policy.values import Pattern


@frozen(kw_only=True, slots=False)
class Language:
    sentence_ends: str
    question_marks: str
    abbreviations: Texts
    often_mistyped: Texts
    clause_breaks: Pattern
    starts_after: Pattern
    filler: Pattern
    suffixes: Texts
    small_words: Texts


@frozen(kw_only=True, slots=False)
class Comparison:
    rivals: Texts
    repeatable: str
    not_narrowing: Texts
    negative_prefix: str
