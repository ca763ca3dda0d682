"""Dismiss most patterns at once, by which words stand next to which. `neighbours` builds the tables.

Each pair that some pattern needs ("each" or "every", then "time") owns one bit. A word carries the bits of the pairs
that it can begin and of those that it can end, so one pass over a text shows every pair in it. A pattern is a formula
over those bits, and is looked at only if one of its rarest is there. The hook's idle path imports this.
"""

from __future__ import annotations

import json
from functools import reduce
from itertools import repeat
from operator import and_, or_

from kmgrules._matching.letters import marked_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    # All of the bits, and from each choice one of its bits or one of its formulas.
    Formula = tuple[int, tuple[tuple[int, tuple["Formula", ...]], ...]]


class Sieve:
    def __init__(self, stored: bytes | str) -> None:
        self._formulas, self._always, owners, self._after_any, begins, ends = json.loads(stored)
        self._owners, self._begins, self._ends = dict(owners), _table(begins), _table(ends)
        self._rarest = sum(1 << bit for bit in self._owners)

    def passing(self, text: str) -> list[int]:
        """The numbers of the patterns that could match the text, in order."""
        pieces = marked_pieces(text)
        begun = map(self._begins.get, pieces, repeat(self._after_any))
        seen = reduce(or_, filter(None, map(and_, begun, map(self._ends.get, pieces[1:], repeat(0)))), 0)
        if not (rarest := seen & self._rarest) and not self._always:
            return []
        numbers = set(self._always)
        while rarest:
            numbers.update(self._owners[bit := rarest.bit_length() - 1])
            rarest ^= 1 << bit
        return sorted([number for number in numbers if _holds(self._formulas[number], seen)])


def _holds(formula: Formula, seen: int) -> bool:
    needed, choices = formula
    if seen & needed != needed:
        return False
    for any_bits, options in choices:
        if not seen & any_bits and not any(_holds(option, seen) for option in options if seen & option[0] == option[0]):
            return False
    return True


def _table(stored: dict[str, str]) -> dict[bytes, int]:
    table: dict[bytes, int] = {}
    for number, group in stored.items():
        table.update(dict.fromkeys(group.encode().split(), int(number, 16)))
    return table
