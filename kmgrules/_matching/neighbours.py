"""Derive from compiled patterns which words must stand next to which: the input of `sieve`.

Each pair that some pattern needs ("each" or "every", then "time") owns one bit. A word carries the bits of the pairs
that it can begin and of those that it can end, so one pass over a text shows every pair in it. A pattern becomes a
formula over those bits. Gaps and negations ask for nothing, so the sieve never hides a match.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from kmgrules._matching.letters import pieces
from kmgrules._matching.sieve import Sieve
from kmgrules._matching.steps import Chain, Choice, Edge, Maybe, Named, OneWord, Step, Words

Side = frozenset[str] | None  # words; None is any word
_OPENING = " "  # stands on the left of a pair for "a clause may start here"
# Every word holds a number this wide, so more would take quadratic memory, and be too long for JSON.
_MOST_PAIRS = 12000


class Formula(NamedTuple):
    """All of the bits, and from each choice one of its bits or one of its formulas."""

    bits: int = 0
    choices: tuple[tuple[int, tuple["Formula", ...]], ...] = ()


class _Outline(NamedTuple):
    first: Side = None
    last: Side = None
    can_be_empty: bool = True
    formula: Formula = Formula()
    opens: bool = False


def _union(sides: Iterable[Side]) -> Side:
    known = list(sides)
    return None if None in known else frozenset[str]().union(*filter(None, known))


class SieveBuilder:
    def __init__(
        self, patterns: Mapping[int, Step], spelling: Mapping[str, Sequence[str]], *, filler: Step, breaks: Step
    ) -> None:
        self._pairs: dict[tuple[Side, Side], int] = {}
        self._outlines: dict[Step, _Outline] = {}
        # A clause also opens without punctuation: after filler, and at a word such as "but".
        self._after_filler: Side = None
        self._break_words: Side = None
        self._after_filler, self._break_words = self._outline(filler).last, self._unmarked_heads(breaks)
        self._outlines.clear()
        formulas = {name: self._outline(step).formula for name, step in patterns.items()}
        self.sieve = self._lay_out(formulas, spelling)

    def _lay_out(self, formulas: dict[int, Formula], spelling: Mapping[str, Sequence[str]]) -> Sieve:
        begins, ends, alone = (defaultdict[str, int](int) for _ in range(3))
        for (left, right), bit in self._pairs.items():
            for word in left or ():
                begins[word] |= bit
            for word in right or ():
                (alone if left is None else ends)[word] |= bit
        opening = begins.pop(_OPENING, 0)
        tables = [defaultdict[bytes, int](int) for _ in range(3)]
        for typed, meant in [*((word, (word,)) for word in {*begins, *ends, *alone}), *spelling.items()]:
            if (own := pieces(typed)) and meant:
                inside = [alone[word] for word in meant] + [begins[a] & ends[b] for a, b in pairwise(meant)]
                keys = own[-1], own[0], max(reversed(own), key=len)
                for table, key, bits in zip(
                    tables, keys, (begins[meant[-1]], ends[meant[0]], reduce(or_, inside)), strict=True
                ):
                    if bits:
                        table[key] |= bits
        return Sieve(formulas, opening, *map(dict, tables))

    def _pair(self, left: Side, right: Side) -> int:
        if right is None or (left and _OPENING in left and (self._break_words is None or right & self._break_words)):
            return 0
        if (left, right) not in self._pairs and len(self._pairs) < _MOST_PAIRS:
            self._pairs[left, right] = 1 << len(self._pairs)
        return self._pairs.get((left, right), 0)

    def _unmarked_heads(self, step: Step) -> Side:
        if isinstance(step, Choice):
            return _union(map(self._unmarked_heads, step.steps))
        head = step.steps[0] if isinstance(step, Chain) else step
        if isinstance(head, Edge) and head.punctuation:
            return frozenset()
        outline = self._outline(step)
        return None if outline.can_be_empty else outline.first

    def _outline(self, step: Step) -> _Outline:
        if step not in self._outlines:
            self._outlines[step] = self._derive(step)
        return self._outlines[step]

    def _derive(self, step: Step) -> _Outline:
        if isinstance(step, Words):
            return self._words(step.phrases)
        if isinstance(step, Named):
            return self._outline(step.step)
        if isinstance(step, Maybe):
            return self._outline(step.step)._replace(can_be_empty=True, formula=Formula(), opens=False)
        if isinstance(step, Choice):
            options = [self._outline(option) for option in step.steps]
            first, last = _union(one.first for one in options), _union(one.last for one in options)
            formula = _any_of([one.formula for one in options])
            return _Outline(first, last, any(one.can_be_empty for one in options), formula)
        if isinstance(step, Chain):
            return reduce(self._join, map(self._outline, step.steps))
        if isinstance(step, Edge):
            return _Outline(frozenset(), frozenset(), opens=step.is_opening)
        if isinstance(step, OneWord) and (own := pieces(step.piece)):
            return _Outline(can_be_empty=False, formula=Formula(self._pair(None, frozenset([own[0].decode()]))))
        return _Outline()

    def _words(self, phrases: frozenset[tuple[str, ...]]) -> _Outline:
        if not all(all(phrase) for phrase in phrases):
            return _Outline()  # a pattern word that is itself code or a quotation
        by_rest = defaultdict[tuple[str, ...], set[str]](set)
        for head, *rest in phrases:
            by_rest[tuple(rest)].add(head)
        options = []
        for tail, heads in by_rest.items():
            sides: list[Side] = [frozenset(heads), *(frozenset([word]) for word in tail)]
            options.append(
                Formula(reduce(or_, (self._pair(*pair) for pair in pairwise(sides if tail else [None, *sides]))))
            )
        first, last = (frozenset(phrase[at] for phrase in phrases) for at in (0, -1))
        return _Outline(first, last, False, _any_of(options))

    def _join(self, left: _Outline, right: _Outline) -> _Outline:
        before = None if left.can_be_empty else left.last
        if left.opens:
            before = _union([left.last, self._after_filler, frozenset([_OPENING])])
        bit = self._pair(before, right.first) if before is not None and not right.can_be_empty else 0
        return _Outline(
            _union([left.first, right.first]) if left.can_be_empty else left.first,
            _union([left.last, right.last]) if right.can_be_empty and not right.opens else right.last,
            left.can_be_empty and right.can_be_empty,
            Formula(left.formula.bits | right.formula.bits | bit, left.formula.choices + right.formula.choices),
            # `opens`: it may end right at the start of a clause, or else on one of its `last` words.
            (right.opens or left.opens) and right.can_be_empty,
        )


def _any_of(options: list[Formula]) -> Formula:
    if Formula() in options:
        return Formula()
    if len(options) == 1:
        return options[0]
    single = [option.bits for option in options if not option.choices and option.bits.bit_count() == 1]
    rest = tuple(option for option in options if option.choices or option.bits.bit_count() != 1)
    return Formula(0, ((reduce(or_, single, 0), rest),))
