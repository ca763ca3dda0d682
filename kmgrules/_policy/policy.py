"""A validated policy, and the matchers compiled from it.

Compiling is lazy, because a hook process uses only a few patterns. Each lazy value is the same whoever computes it,
so threads need no lock.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from kmgrules._matching.compiler import Compiler
from kmgrules._matching.index import Index
from kmgrules._matching.masks import Masker, line_openers
from kmgrules._matching.needs import NeedFinder
from kmgrules._matching.neighbours import SieveBuilder
from kmgrules._matching.reader import Reader, Stemmer
from kmgrules._matching.sentence import Clause
from kmgrules._matching.sieve import Sieve
from kmgrules._matching.steps import Choice, Match, Step
from kmgrules._matching.tokens import Tokenizer, slips
from kmgrules._policy import schema
from kmgrules._policy.codec import from_json, to_json
from kmgrules._vocabulary import Kind

_R = TypeVar("_R", bound=schema.Rule)
_PLACEHOLDER = re.compile(r"\{([\w-]+)\}")


def enabled(rules: Mapping[str, _R]) -> dict[str, _R]:
    return {name: rule for name, rule in rules.items() if rule.enabled}


def fill(template: str, values: Mapping[str, object]) -> str:
    """Unlike `str.format`, this cannot fail, and cannot reach into the values."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


def triggers_of(options: Iterable[str]) -> list[str]:
    """The triggers that these ids from `trigger_index` belong to."""
    return list({option.partition(" ")[2]: None for option in options})


class Compiled:
    def __init__(self, model: schema.Model, origins: Mapping[str, str], indexes: Mapping[str, Any] = {}) -> None:
        self.model, self.origins = model, origins
        self.threshold = model.detection.threshold + model.detection.caution
        self._stored_indexes = indexes
        self._steps: dict[schema.Pattern, Step] = {}
        self._modifiers: dict[str, dict[str, schema.Modifier]] = {}

    def step(self, pattern: schema.Pattern) -> Step:
        if pattern not in self._steps:
            self._steps[pattern] = self._compiler.any_of(pattern.trees)
        return self._steps[pattern]

    def say(self, message: str, /, **values: object) -> str:
        return self.say_in(self.model.layout.ui, message, **values)

    def say_in(self, language: str, message: str, /, **values: object) -> str:
        catalogues = self.model.messages
        return fill(catalogues.get(language, {}).get(message) or catalogues["en"][message], values)

    def occurs(self, pattern: schema.Pattern, text: str) -> bool:
        return self.reader.occurs(self.step(pattern), text)

    def signals(self, name: str, clauses: Iterable[Clause]) -> bool:
        signal = self.model.signal[name]
        return signal.enabled and any(any(self.unexcused(signal, clause)) for clause in clauses)

    def unexcused(self, rule: schema.Signal | schema.Modifier, clause: Clause) -> Iterator[Match]:
        """The matches of a rule that no match of its `unless` overlaps."""
        for match in self.step(rule.match).find(clause):
            excuses = self.step(rule.unless).find(clause)
            if not any(excuse.first < match.last and match.first < excuse.last for excuse in excuses):
                yield match

    def modifiers_of(self, trigger: str) -> dict[str, schema.Modifier]:
        """The guards and evidence that can act on a trigger, by their full ids."""
        if trigger not in self._modifiers:
            names: set[str | Kind] = {trigger, self.model.trigger[trigger].kind}
            self._modifiers[trigger] = {
                name: rule
                for name, rule in self._all_modifiers.items()
                if (not rule.applies_to or names.intersection(rule.applies_to)) and names.isdisjoint(rule.spares)
            }
        return self._modifiers[trigger]

    @cached_property
    def _all_modifiers(self) -> dict[str, schema.Modifier]:
        guards = {f"guard.{name}": rule for name, rule in enabled(self.model.guard).items()}
        return {**guards, **{f"evidence.{name}": rule for name, rule in enabled(self.model.evidence).items()}}

    @cached_property
    def tokenizer(self) -> Tokenizer:
        language = self.model.language
        return Tokenizer(
            spelling={**slips(language.often_mistyped), **self.model.spelling},
            marks=self.model.marks,
            sentence_ends=language.sentence_ends,
            question_marks=language.question_marks,
            abbreviations=language.abbreviations,
        )

    @cached_property
    def _compiler(self) -> Compiler:
        model = self.model
        return Compiler(
            self.tokenizer, lambda name: model.words[name].trees, model.marks, model.inflection, self.stemmer.frequency
        )

    @cached_property
    def reader(self) -> Reader:
        language = self.model.language
        return Reader(
            self.tokenizer,
            clause_breaks=self.step(language.clause_breaks),
            starts_after=self.step(language.starts_after),
            filler=self.step(language.filler),
        )

    @cached_property
    def stemmer(self) -> Stemmer:
        return Stemmer(self.model.language.suffixes, self.model.irregular, self.model.language.small_words)

    @cached_property
    def rewrites(self) -> list[schema.Rewrite]:
        return sorted(enabled(self.model.preview).values(), key=lambda rewrite: rewrite.order)

    @cached_property
    def rule_vocabulary(self) -> list[tuple[Step, tuple[schema.Role | str, ...]]]:
        markers = [(self.step(pattern), (role,)) for role, pattern in self.model.marker.items()]
        return [*markers, *((self.step(pattern), self._terms(key)) for key, pattern in self.model.synonyms.items())]

    @cached_property
    def rival_terms(self) -> list[frozenset[str]]:
        return [frozenset(self._terms(group)) for group in self.model.comparison.rivals]

    @cached_property
    def implied_terms(self) -> dict[str, tuple[str, ...]]:
        return {self.stemmer.stem(word.casefold()): self._terms(others) for word, others in self.model.implies.items()}

    @cached_property
    def repeatable_terms(self) -> tuple[str, ...]:
        return self._terms(self.model.comparison.repeatable)

    @cached_property
    def harmless_terms(self) -> frozenset[str]:
        return frozenset(self._terms(" ".join(self.model.comparison.not_narrowing)))

    def _terms(self, words: str) -> tuple[str, ...]:
        return tuple(map(self.stemmer.stem, words.casefold().split()))

    @cached_property
    def masker(self) -> Masker:
        return Masker(enabled(self.model.mask))

    @cached_property
    def shapes(self) -> dict[str, re.Pattern[str]]:
        return {name: re.compile(rf"\n[ \t]*+{line_openers(rule.lines)}") for name, rule in self.model.shape.items()}

    @cached_property
    def trigger_index(self) -> Index:
        """Its ids are those of `_trigger_options`."""
        return self._index("trigger", self._trigger_options)

    def _trigger_options(self) -> dict[str, Step]:
        """Each alternative of each trigger apart, so that the sieves cannot mix the words of two."""
        steps = {name: self.step(rule.match) for name, rule in enabled(self.model.trigger).items()}
        options = {name: step.steps if isinstance(step, Choice) else [step] for name, step in steps.items()}
        return {f"{at} {name}": option for name in options for at, option in enumerate(options[name])}

    @cached_property
    def trigger_sieve(self) -> Sieve:
        language = self.model.language
        breaks = schema.Pattern(language.clause_breaks.trees + language.starts_after.trees)
        filler, spelling = self.step(language.filler), self.tokenizer.spelling
        return SieveBuilder(self._trigger_options(), spelling, filler=filler, breaks=self.step(breaks)).sieve

    @cached_property
    def modifier_index(self) -> Index:
        return self._index(
            "modifier", lambda: {name: self.step(rule.match) for name, rule in self._all_modifiers.items()}
        )

    def _index(self, name: str, patterns: Callable[[], Mapping[str, Step]]) -> Index:
        if name in self._stored_indexes:
            return Index.from_data(self._stored_indexes[name])
        finder = NeedFinder(self.tokenizer.spelling, self.stemmer.frequency)
        return Index.build({owner: finder.of(step) for owner, step in patterns().items()})

    @cached_property
    def as_json(self) -> str:
        indexes = {"trigger": self.trigger_index.to_data(), "modifier": self.modifier_index.to_data()}
        return to_json([self.model, self.origins, indexes])


class Policy:
    """A loaded policy, from `load_policy`. Opaque, immutable, thread-safe and picklable."""

    __slots__ = ("_compiled",)
    _compiled: Compiled

    def __init__(self, *parts: Any) -> None:
        object.__setattr__(self, "_compiled", Compiled(*parts))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Policy is immutable")

    def __reduce__(self) -> tuple[Callable[[str], "Policy"], tuple[str]]:
        return policy_from_json, (self._compiled.as_json,)


def policy_from_json(text: str) -> Policy:
    return Policy(*from_json(text))
