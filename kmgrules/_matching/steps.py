"""Compiled patterns.

`starts` works backwards over all positions at once: given where a step may end, where can it start? That decides
whether a pattern matches, with no backtracking. `walk` then follows the one preferred path forwards, to find the end
and the captures: the longest alternative, an optional if it fits, and the shortest skip or capture.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kmgrules._matching.sentence import Clause, Sentence, Span, lowest

Captures = dict[str, Span]


class Match(NamedTuple):
    """Word positions in a sentence."""

    first: int
    last: int
    captures: Captures


class Step:
    __slots__ = ()

    def starts(self, clause: Clause, ends: int) -> int:
        raise NotImplementedError

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        """Where the step ends when it starts at `at`, one of `starts(clause, ends)`. By default, soonest."""
        return at + lowest(ends >> at)

    def occurs(self, clause: Clause) -> bool:
        return bool(self.starts(clause, clause.everywhere))

    def match_at(self, clause: Clause, at: int) -> Match:
        captures: Captures = {}
        return Match(at, self.walk(clause, at, clause.everywhere, True, captures), captures)

    def find(self, clause: Clause) -> Iterator[Match]:
        """Matches from left to right, without overlap."""
        remaining = self.starts(clause, clause.everywhere)
        while remaining:
            match = self.match_at(clause, lowest(remaining))
            yield match
            remaining &= -1 << max(match.last, match.first + 1)


class Words(Step):
    """Any of some runs of words."""

    __slots__ = ("_by_head", "phrases")

    def __init__(self, phrases: Iterable[tuple[str, ...]]) -> None:
        self.phrases = frozenset(phrases)
        self._by_head: dict[str, list[tuple[str, ...]]] = {}
        for phrase in self.phrases:
            self._by_head.setdefault(phrase[0], []).append(phrase[1:])

    def _look(self, sentence: Sentence) -> list[tuple[int, int]]:
        positions = sentence.positions
        found = []
        for head in self._by_head.keys() & positions.keys():
            for tail in self._by_head[head]:
                where, length = positions[head], 1
                for word in tail:
                    where &= positions.get(word, 0) >> length
                    length += 1
                if where:
                    found.append((length, where))
        sentence.seen[self] = found
        return found

    def starts(self, clause: Clause, ends: int) -> int:
        found = clause.sentence.seen.get(self)
        result = 0
        for length, where in self._look(clause.sentence) if found is None else found:
            result |= where & ends >> length
        return result & clause.everywhere

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        found = clause.sentence.seen[self]
        return at + max(length for length, where in found if (where & ends >> length) >> at & 1)


class OneWord(Step):
    """One word, at the positions that `where` picks. `piece` is text that such a word always holds, if any."""

    __slots__ = ("piece", "where")

    def __init__(self, where: Callable[[Sentence], int], piece: str = "") -> None:
        self.where, self.piece = where, piece

    def starts(self, clause: Clause, ends: int) -> int:
        return self.where(clause.sentence) & ends >> 1 & clause.everywhere

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        return at + 1


class Edge(Step):
    """No word: only a test of the position."""

    __slots__ = ("where",)

    def __init__(self, where: Callable[[Clause], int]) -> None:
        self.where = where

    def starts(self, clause: Clause, ends: int) -> int:
        return ends & self.where(clause)


class Gap(Step):
    __slots__ = ("most",)

    def __init__(self, most: int) -> None:
        self.most = most

    def starts(self, clause: Clause, ends: int) -> int:
        reach = 0
        while reach < self.most:
            stride = min(reach + 1, self.most - reach)
            ends |= ends >> stride
            reach += stride
        return ends & clause.everywhere


class AnyWords(Step):
    __slots__ = ()

    def starts(self, clause: Clause, ends: int) -> int:
        return ((1 << ends.bit_length() - 1) - 1) & clause.everywhere if ends else 0

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        return ends.bit_length() - 1 if is_last else at + 1 + lowest(ends >> at + 1)


class Chain(Step):
    __slots__ = ("_backwards", "steps")

    def __init__(self, steps: list[Step]) -> None:
        self.steps, self._backwards = steps, steps[::-1]

    def starts(self, clause: Clause, ends: int) -> int:
        for step in self._backwards:
            ends = step.starts(clause, ends)
            if not ends:
                break
        return ends

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        allowed = [ends]
        for step in self._backwards[:-1]:
            allowed.append(step.starts(clause, allowed[-1]))
        for step in self.steps:
            ends = allowed.pop()
            at = step.walk(clause, at, ends, is_last and not allowed, captures)
        return at


class Choice(Step):
    __slots__ = ("steps",)

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps

    def starts(self, clause: Clause, ends: int) -> int:
        result = 0
        for step in self.steps:
            result |= step.starts(clause, ends)
        return result

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        furthest, best = -1, {}
        for step in self.steps:
            if step.starts(clause, ends) >> at & 1:
                own: Captures = {}
                end = step.walk(clause, at, ends, is_last, own)
                if end > furthest:
                    furthest, best = end, own
        captures.update(best)
        return furthest


class Maybe(Step):
    __slots__ = ("step",)

    def __init__(self, step: Step) -> None:
        self.step = step

    def starts(self, clause: Clause, ends: int) -> int:
        return ends | self.step.starts(clause, ends)

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        fits = self.step.starts(clause, ends) >> at & 1
        return self.step.walk(clause, at, ends, is_last, captures) if fits else at


class Named(Step):
    __slots__ = ("name", "step")

    def __init__(self, name: str, step: Step) -> None:
        self.name, self.step = name, step

    def starts(self, clause: Clause, ends: int) -> int:
        return self.step.starts(clause, ends)

    def walk(self, clause: Clause, at: int, ends: int, is_last: bool, captures: Captures) -> int:
        end = self.step.walk(clause, at, ends, is_last, captures)
        captures[self.name] = (at, end)
        return end
