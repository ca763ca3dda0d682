"""A model as JSON and back, for the cache and for pickling. Reading needs neither pyparsing nor cattrs."""

import json
from enum import StrEnum
from functools import cached_property
from typing import Any

from attrs import fields, has

from kmgrules._policy import schema
from kmgrules.grammars import nodes

_CLASSES: dict[str, Any] = {
    name: kind
    for module in (schema, nodes)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and (has(kind) or issubclass(kind, StrEnum))
}


class _StoredPattern(schema.Pattern):
    """Decoded when first used: a hook process needs few of a policy's patterns."""

    def __init__(self, text: str) -> None:
        self.__dict__["text"] = text

    @cached_property
    def trees(self) -> tuple[nodes.Node, ...]:
        return tuple(from_json(self.__dict__["text"]))


def to_json(value: object) -> str:
    return json.dumps(_encode(value), separators=(",", ":"))


def from_json(text: str) -> Any:
    return json.loads(text, object_hook=_decode)


def _encode(value: Any) -> Any:
    """Every JSON object is a tagged value, so no key of a user's table can be taken for a tag."""
    if isinstance(value, StrEnum):
        return {type(value).__name__: value.value}
    if isinstance(value, schema.Pattern):
        return {"pattern": to_json(value.trees)}
    if has(kind := type(value)):
        changed = (field.name for field in fields(kind) if getattr(value, field.name) is not field.default)
        return {kind.__name__: [[name, _encode(getattr(value, name))] for name in changed]}
    if isinstance(value, dict):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_encode(item) for item in value]}
    return [_encode(item) for item in value] if isinstance(value, list) else value


def _decode(tagged: dict[str, Any]) -> Any:
    ((tag, content),) = tagged.items()
    if tag == "pattern":
        return _StoredPattern(content)
    if tag in ("dict", "tuple"):
        return dict(content) if tag == "dict" else tuple(content)
    return _CLASSES[tag](content) if isinstance(content, str) else _CLASSES[tag](**dict(content))
