"""Derive from a compiled pattern the words that a text must hold for it to match: the input of `index`.

Every simplification here only weakens a need, so the index may let a text through in vain but never hides a match.
"""

from collections.abc import Iterable, Mapping
from functools import reduce

from kmgrules._matching.letters import pieces
from kmgrules._matching.steps import Chain, Choice, Named, OneWord, Step, Words

Group = frozenset[bytes]  # one of these pieces
Need = frozenset[Group]  # all of these groups
Needs = list[Need]  # any of these needs

_NOTHING: Needs = [frozenset()]
_MOST_NEEDS = 24
_MOST_GROUPS = 5


def _commonness(group: Group) -> tuple[float, bytes]:
    """Short words are the frequent ones in any language. The second item only makes ties repeatable."""
    return sum(len(piece) ** -3 for piece in group), min(group)


def _key(word: str) -> bytes:
    return max(pieces(word), key=len, default=b"")


class NeedFinder:
    def __init__(self, spelling: Mapping[str, tuple[str, ...]]) -> None:
        self._typed_as: dict[str, set[str]] = {}
        for typed, meant in spelling.items():
            for word in meant:
                self._typed_as.setdefault(word, set()).add(typed)
        self._known: dict[Step, Needs] = {}

    def of(self, step: Step) -> Needs:
        if step not in self._known:
            self._known[step] = self._derive(step)
        return self._known[step]

    def _derive(self, step: Step) -> Needs:
        if isinstance(step, Words):
            return _merge(self._all_of(phrase) for phrase in sorted(step.phrases))
        if isinstance(step, OneWord):
            return [self._all_of([step.piece])]
        if isinstance(step, Named):
            return self.of(step.step)
        if isinstance(step, Choice):
            return _merge(need for option in step.steps for need in self.of(option))
        if isinstance(step, Chain):
            return reduce(_both, map(self.of, step.steps))
        return _NOTHING

    def _all_of(self, words: Iterable[str]) -> Need:
        groups = (frozenset(map(_key, (word, *self._typed_as.get(word, ())))) for word in words)
        return frozenset(group for group in groups if b"" not in group)


def _merge(needs: Iterable[Need]) -> Needs:
    """Join needs that differ only in their rarest group: "each time" and "every time" become one."""
    joined: dict[Need, set[bytes]] = {}
    for need in needs:
        if not need:
            return _NOTHING
        rarest = min(need, key=_commonness)
        joined.setdefault(need - {rarest}, set()).update(rarest)
    return [rest | {frozenset(group)} for rest, group in joined.items()]


def _both(left: Needs, right: Needs) -> Needs:
    while len(left) > 1 < len(right) and len(left) * len(right) > _MOST_NEEDS:
        left, right = (_collapse(left), right) if len(left) > len(right) else (left, _collapse(right))
    return [frozenset(sorted(one | other, key=_commonness)[:_MOST_GROUPS]) for one in left for other in right]


def _collapse(needs: Needs) -> Needs:
    """One need that all of these imply: a word from their rarest groups, one from their next rarest, and so on."""
    ranked = [sorted(need, key=_commonness) for need in needs]
    ranks = range(min(3, max(map(len, ranked))))
    groups = (frozenset[bytes]().union(*(need[min(rank, len(need) - 1)] for need in ranked)) for rank in ranks)
    return [frozenset(groups)]
