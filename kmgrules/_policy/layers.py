"""Merge policy files in order, remembering which file gave each key.

A layer adds an entry by defining it, and changes one through `override` or `extend`. Defining an id twice is an
error, so that a typo and a collision after an upgrade both show.
"""

import tomllib
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from attrs import fields_dict

from kmgrules._errors import MAX_POLICY_BYTES, InputError, LimitError
from kmgrules._policy.problems import Key, Problem, unknown
from kmgrules._policy.schema import FORMAT_VERSION, Model
from kmgrules._policy.sources import PRESET_PREFIX, built_in_files, presets
from kmgrules._textfile import read_text

Table = dict[str, Any]

# All that a repository's own layer may touch: it was written by whoever wrote the repository.
DETECTION_SECTIONS = (
    "words",
    "facts",
    "detection",
    "mask",
    "shape",
    "trigger",
    "guard",
    "evidence",
    "signal",
    "subfile",
)


class Merger:
    def __init__(self) -> None:
        self.data: Table = {}
        self.origins: dict[Key, str] = {}
        self.problems: list[Problem] = []
        self.untrusted_words: dict[str, str] = {}
        self._file = ""
        for path in built_in_files():
            self._merge(deepcopy(_built_in(path)), f"policies/{path.name}", trusted=True)

    def add(self, file: str, *, trusted: bool) -> None:
        if file.startswith(PRESET_PREFIX):
            self._file = ""
            self._add_preset(file.removeprefix(PRESET_PREFIX))
            return
        try:
            layer = tomllib.loads(read_text(file, MAX_POLICY_BYTES))
        except (InputError, LimitError) as error:
            self.problems.append(Problem("", (), error))
        except (ValueError, RecursionError) as error:
            self.problems.append(Problem(file, (), InputError(f"is not valid TOML: {error}")))
        else:
            self._merge(layer, file, trusted=trusted)

    def origin(self, key: Key) -> str:
        """The file that gave this key or, failing that, the nearest table around it."""
        return next((self.origins[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.origins), "")

    def _report(self, key: Key, error: Exception | str) -> None:
        self.problems.append(Problem(self._file, key, InputError(error) if isinstance(error, str) else error))

    def _add_preset(self, name: object) -> None:
        if isinstance(name, str) and name in presets():
            self._merge(deepcopy(_built_in(presets()[name])), f"{PRESET_PREFIX}{name}", trusted=True)
        else:
            self._report(("preset",), unknown("preset", str(name), presets()))

    def _merge(self, layer: Table, file: str, *, trusted: bool) -> None:
        self._file = file
        version = layer.pop("format", 1)
        if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
            self._report(("format",), f"this kmgrules reads format {FORMAT_VERSION}, not {version!r}")
            return
        if "preset" in layer:
            self._add_preset(layer.pop("preset"))
            self._file = file
        is_snapshot = layer.pop("snapshot", False) is True
        changes = [(verb, self._table((verb,), layer.pop(verb, {}))) for verb in ("override", "extend")]
        for verb, sections in [("override" if is_snapshot else "", layer), *changes]:
            for section, entries in sections.items():
                if section not in fields_dict(Model):
                    self._report((section,), unknown("section", section, [*fields_dict(Model), "override", "extend"]))
                elif not trusted and section not in DETECTION_SECTIONS:
                    self._report((section,), f"a project's own layer may change only {', '.join(DETECTION_SECTIONS)}")
                else:
                    for name, value in self._table((section,), entries).items():
                        is_new = is_snapshot and sections is layer and name not in self.data[section]
                        self._apply("" if is_new else verb, section, name, value)
                        if section == "words" and not trusted:
                            self.untrusted_words[name] = file

    def _table(self, key: Key, value: object) -> Table:
        if isinstance(value, dict):
            return value
        self._report(key, "must be a table")
        return {}

    def _apply(self, verb: str, section: str, name: str, value: object) -> None:
        entries, key = self.data.setdefault(section, {}), (section, name)
        if not verb and name in entries:
            place = f"{section}.{name}" if isinstance(value, dict) else section
            self._report(key, f"is already defined in {self.origin(key)}; use [override.{place}] or [extend.{place}]")
        elif verb and name not in entries:
            self._report((verb, *key), unknown(f"entry of [{section}]", name, entries))
        elif verb and isinstance(entries[name], dict):
            for field, new in self._table((verb, *key), value).items():
                self._change(verb, entries[name], (*key, field), new)
        else:
            self._change(verb, entries, key, value)

    def _change(self, verb: str, table: Table, key: Key, new: object) -> None:
        name = str(key[-1])
        old = table.get(name)
        if verb != "extend" or old is None:
            table[name] = new
            if old is not None:
                self.origins = {other: file for other, file in self.origins.items() if other[: len(key)] != key}
            self.origins[key] = self._file
        elif isinstance(old, dict) and isinstance(new, dict):
            old.update(new)
            self.origins.update({(*key, inner): self._file for inner in new})
        elif isinstance(old, list | str) and isinstance(new, list | str):
            kept, added = ([part] if isinstance(part, str) else part for part in (old, new))
            table[name] = kept + added
            self.origins.update({(*key, at): self._file for at in range(len(kept), len(table[name]))})
        else:
            self._report(("extend", *key), "only a list can be extended; use [override] to replace a value")


@cache
def _built_in(path: Path) -> Table:
    return tomllib.loads(path.read_text(encoding="utf-8"))
