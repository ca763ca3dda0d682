"""Dismiss most patterns at once, from the words that each one needs.

A pattern can match only if the text meets one of its *needs*: a few groups of words, with a word present from each.
A need owns a run of bits, one for each group, and a flag bit above the run. The words of a text set the bits of
their groups. Adding 1 at the foot of every run then carries into a flag only where the run is full, so one addition
tests every need.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    Need = frozenset[frozenset[bytes]]

# Every word holds a number as wide as its shard, so one unbounded shard would take quadratic memory.
_SHARD_BITS = 16384


class _Shard:
    __slots__ = ("bits", "feet", "flags", "owners")

    def __init__(self, bits: dict[bytes, int], feet: int, owners: dict[int, Any]) -> None:
        self.bits, self.feet, self.owners = bits, feet, owners
        self.flags = sum(1 << flag for flag in owners)


class Index:
    def __init__(self, shards: list[_Shard]) -> None:
        self._shards = shards

    def candidates(self, pieces: list[bytes]) -> list[Any]:
        """The ids that could match a text with these pieces, in the order in which they were given."""
        found: list[Any] = []
        for shard in self._shards:
            met = (reduce(or_, filter(None, map(shard.bits.get, pieces)), 0) + shard.feet) & shard.flags
            while met:
                owner = shard.owners[(met & -met).bit_length() - 1]
                if not found or found[-1] != owner:
                    found.append(owner)
                met &= met - 1
        return found

    @classmethod
    def build(cls, needs: Mapping[Any, Iterable[Need]]) -> Index:
        batches: list[list[tuple[Any, Need]]] = [[]]
        width = 0
        for owner, options in needs.items():
            for need in options:
                if width > _SHARD_BITS:
                    batches.append([])
                    width = 0
                batches[-1].append((owner, need))
                width += len(need) + 1
        return cls([_lay_out(batch) for batch in batches])

    def to_data(self) -> list[Any]:
        return [[table_to_data(shard.bits), f"{shard.feet:x}", list(shard.owners.items())] for shard in self._shards]

    @classmethod
    def from_data(cls, data: list[Any]) -> Index:
        return cls([_Shard(table_from_data(bits), int(feet, 16), dict(owners)) for bits, feet, owners in data])


def table_to_data(table: dict[bytes, int]) -> dict[str, str]:
    """Many words share their bits, and each long number is slow to read, so it is stored once."""
    sharing: dict[int, list[bytes]] = {}
    for piece, bits in table.items():
        sharing.setdefault(bits, []).append(piece)
    return {f"{bits:x}": b" ".join(group).decode() for bits, group in sharing.items()}


def table_from_data(data: dict[str, str]) -> dict[bytes, int]:
    table: dict[bytes, int] = {}
    for number, group in data.items():
        table.update(dict.fromkeys(group.encode().split(), int(number, 16)))
    return table


def _lay_out(needs: list[tuple[Any, Need]]) -> _Shard:
    groups: dict[frozenset[bytes], int] = {}
    owners = {}
    feet = at = 0
    for owner, need in needs:
        feet |= 1 << at
        for group in need:
            groups[group] = groups.get(group, 0) | 1 << at
            at += 1
        owners[at] = owner
        at += 1
    bits: dict[bytes, int] = {}
    for group, group_bits in groups.items():
        for piece in group:
            bits[piece] = bits.get(piece, 0) | group_bits
    return _Shard(bits, feet, owners)
