"""A second, finer test for the patterns that `index` lets through, on pairs of neighbouring words.

`neighbours` builds it. The hook's idle path imports this, so it imports nothing heavy.
"""

from __future__ import annotations

import json
from functools import reduce
from itertools import repeat
from operator import and_, or_

from kmgrules._matching.index import Index, table_from_data, table_to_data
from kmgrules._matching.letters import pieces_after_punctuation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from kmgrules._form import Form

    # All of the bits, and from each choice one of its bits or one of its formulas.
    Formula = tuple[int, tuple[tuple[int, tuple["Formula", ...]], ...]]


def _holds(formula: Formula, seen: int) -> bool:
    needed, choices = formula
    if seen & needed != needed:
        return False
    for any_bits, options in choices:
        if not seen & any_bits and not any(_holds(option, seen) for option in options if seen & option[0] == option[0]):
            return False
    return True


class Sieve:
    def __init__(self, formulas: Mapping[int, Formula], opening: int, *tables: dict[bytes, int]) -> None:
        self._formulas, self._opening = formulas, opening
        self._begins, self._ends, self._alone = tables

    def passing(self, numbers: list[int], text: str, pieces: list[bytes]) -> list[int]:
        """Those of the numbered patterns that could match the text."""
        ending = map(self._ends.get, pieces[1:], repeat(0))
        seen = reduce(or_, filter(None, map(and_, map(self._begins.get, pieces, repeat(0)), ending)), 0)
        seen |= reduce(or_, filter(None, map(self._ends.get, pieces_after_punctuation(text))), 0) & self._opening
        seen = reduce(or_, map(self._alone.__getitem__, self._alone.keys() & pieces), seen)
        return [number for number in numbers if _holds(self._formulas[number], seen)]

    def to_data(self) -> list[Any]:
        return [[*self._formulas.items()], self._opening, *map(table_to_data, (self._begins, self._ends, self._alone))]

    @classmethod
    def from_data(cls, data: list[Any]) -> Sieve:
        return cls(dict(data[0]), data[1], *map(table_from_data, data[2:]))


class Gate:
    """The index and then the sieve of a compiled policy."""

    def __init__(self, form: Form) -> None:
        self._form, self._index = form, Index.from_data(json.loads(form["index"]))
        self._sieve: Sieve | None = None

    def passing(self, text: str, pieces: list[bytes]) -> list[int]:
        if not (numbers := self._index.candidates(pieces)):
            return numbers
        self._sieve = self._sieve or Sieve.from_data(json.loads(self._form["sieve"]))
        return self._sieve.passing(numbers, text, pieces)
