"""Follow the references between word lists: cycles, depth and size, and which lists are in use."""

from collections.abc import Iterator, Mapping
from types import SimpleNamespace

from attrs import has

from kmgrules._errors import InputError, LimitError
from kmgrules._policy.problems import Key
from kmgrules._policy.schema import Model
from kmgrules._policy.values import Condition, Pattern
from kmgrules.grammars import nodes

# Lists that each use the next one twice would make matching exponential in the size of the policy.
MAX_STEPS = 5000
MAX_DEPTH = 128
MAX_STEPS_IN_ALL = 150_000


def parsed_parts(value: object, key: Key = ()) -> Iterator[tuple[Key, Pattern | Condition]]:
    """Every pattern and condition in a model, or in a part of one."""
    if isinstance(value, Pattern | Condition):
        yield key, value
    elif isinstance(value, Mapping | tuple):
        for name, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from parsed_parts(item, (*key, name))
    elif has(type(value)) or isinstance(value, SimpleNamespace):
        yield from parsed_parts(vars(value), key)


def lists_behind(model: Model, value: object) -> set[str]:
    """The word lists that the patterns in `value` use, directly or through other lists."""
    pending = [part for _, part in parsed_parts(value) if isinstance(part, Pattern)]
    reached: set[str] = set()
    while pending:
        used = (node for tree in pending.pop().trees for node in nodes.descendants(tree))
        new = {node.name for node in used if isinstance(node, nodes.Reference)} & model.words.keys() - reached
        reached |= new
        pending += [model.words[name] for name in new]
    return reached


def oversized(model: Model) -> Iterator[tuple[Key, Exception]]:
    measured: dict[str, tuple[int, int]] = {}

    def measure(trees: tuple[nodes.Node | nodes.Test, ...], trail: tuple[str, ...], depth: int) -> tuple[int, int]:
        size = height = 0
        for tree in trees:
            if depth > MAX_DEPTH:
                return 0, MAX_DEPTH + 1
            if isinstance(tree, nodes.Reference) and tree.name in model.words:
                if tree.name in trail:
                    raise InputError(f"word lists form a cycle: {' → '.join((*trail, tree.name))}")
                if tree.name not in measured:
                    measured[tree.name] = 0, 0  # what a list in a cycle counts as, once that has been reported
                    measured[tree.name] = measure(model.words[tree.name].trees, (*trail, tree.name), depth + 1)
                own_size, own_height = measured[tree.name]
            else:
                own_size, own_height = measure(nodes.children(tree), trail, depth + 1)
            size, height = size + own_size + (not isinstance(tree, nodes.Phrases)), max(height, own_height + 1)
        return size, height

    room = MAX_STEPS_IN_ALL
    for key, part in parsed_parts(model):
        if isinstance(part, Pattern):
            try:
                size, height = measure(part.trees, (str(key[1]),) if key[0] == "words" else (), 0)
            except InputError as error:
                yield key, error
            else:
                if size > MAX_STEPS or height > MAX_DEPTH:
                    limit = f"{MAX_STEPS} steps" if size > MAX_STEPS else f"{MAX_DEPTH} levels"
                    yield key, LimitError(f"with its word lists filled in, this pattern has over {limit}")
                elif room >= 0 > (room := room - size):
                    yield key, LimitError(f"from this pattern on, the policy has over {MAX_STEPS_IN_ALL:,} steps")
