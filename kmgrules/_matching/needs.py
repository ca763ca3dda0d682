"""Derive from a compiled pattern the words that a text must hold for it to match: the input of `index`.

Every simplification here only weakens a need, so the index may let a text through in vain but never hides a match.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

from kmgrules._matching.letters import pieces
from kmgrules._matching.steps import Chain, Choice, Named, OneWord, Step, Words

Group = frozenset[bytes]  # one of these pieces
Need = frozenset[Group]  # all of these groups
Needs = list[Need]  # any of these needs

_NOTHING: Needs = [frozenset()]
_MOST_NEEDS = 64
_MOST_GROUPS = 4
_RARE_ENOUGH = 1e-5


def _key(word: str) -> bytes:
    return max(pieces(word), key=len, default=b"")


class NeedFinder:
    def __init__(self, spelling: Mapping[str, Sequence[str]], frequency: Callable[[str], float]) -> None:
        self._typed_as: dict[str, set[str]] = {}
        for typed, meant in spelling.items():
            for word in meant:
                self._typed_as.setdefault(word, set()).add(typed)
        self._frequency = frequency
        self._known: dict[Step, Needs] = {}
        self._chances: dict[Group, tuple[float, bytes]] = {}

    def of(self, step: Step) -> Needs:
        if step not in self._known:
            self._known[step] = self._derive(step)
        return self._known[step]

    def _derive(self, step: Step) -> Needs:
        if isinstance(step, Words):
            return self._merge(self._all_of(phrase) for phrase in sorted(step.phrases))
        if isinstance(step, OneWord):
            return [self._all_of([step.piece])]
        if isinstance(step, Named):
            return self.of(step.step)
        if isinstance(step, Choice):
            return self._merge(need for option in step.steps for need in self.of(option))
        if isinstance(step, Chain):
            joined = reduce(self._both, map(self.of, step.steps))
            return self._merge(joined)
        return _NOTHING

    def _all_of(self, words: Iterable[str]) -> Need:
        groups = []
        for word in words:
            other_spellings = [_key(typed) for typed in self._typed_as.get(word, ())]
            groups += [frozenset([piece, *other_spellings]) for piece in pieces(word)]
        return frozenset(group for group in groups if b"" not in group)

    def _chance(self, group: Group) -> tuple[float, bytes]:
        """How likely a text is to hold one of these. The second item only makes ties repeatable."""
        if group not in self._chances:
            self._chances[group] = min(1, sum(self._frequency(piece.decode()) for piece in group)), min(group)
        return self._chances[group]

    def _merge(self, needs: Iterable[Need]) -> Needs:
        """Join needs that differ in one group only, which loses nothing: "each time" and "every time" become one."""
        merged = list(needs)
        if not all(merged):
            return _NOTHING
        for rank in range(3):
            joined: dict[Need, set[bytes]] = {}
            for need in merged:
                group = sorted(need, key=self._chance)[rank % len(need)]
                joined.setdefault(need - {group}, set()).update(group)
            merged = [rest | {frozenset(group)} for rest, group in joined.items()]
        return merged

    def _both(self, left: Needs, right: Needs) -> Needs:
        if len(left) * len(right) > _MOST_NEEDS and min(len(left), len(right)) > 1:
            left, right = min((left, self._collapse(right)), (self._collapse(left), right), key=self._passing_both)
        return [self._telling(a | b) for a in left for b in right]

    def _telling(self, need: Need) -> Need:
        """The rarest groups, until they rule out enough. More would only widen the index."""
        kept, chance = list[Group](), 1.0
        for group in sorted(need, key=self._chance)[:_MOST_GROUPS]:
            if not kept or (chance > _RARE_ENOUGH and self._chance(group)[0] < 1):
                kept.append(group)
                chance *= self._chance(group)[0]
        return frozenset(kept)

    def _passing_both(self, sides: tuple[Needs, Needs]) -> float:
        return min(1, self._passing(sides[0])) * min(1, self._passing(sides[1]))

    def _passing(self, needs: Needs) -> float:
        return sum(reduce(lambda total, group: total * self._chance(group)[0], need, 1.0) for need in needs)

    def _collapse(self, needs: Needs) -> Needs:
        """One need that all of these imply: a word from their rarest groups, and one from their next rarest."""
        ranked = [sorted(need, key=self._chance) for need in needs]
        groups = (frozenset[bytes]().union(*(need[min(rank, len(need) - 1)] for need in ranked)) for rank in (0, 1))
        return [frozenset(groups)]
