"""Which paths a rule file is for, and whether two such scopes can meet."""

import re
from itertools import product

from kmgrules._workspace.markdown import front_matter_end, split_lines

_LISTED = re.compile(r"""(?:[^\s,"'\[\]{}]|\{[^{}]*\}|(?<=[\w/.*])\[[^\[\]]*\])++""")
_BRACES = re.compile(r"\{([^{}]*)\}")
_WILD = re.compile(r"[*?\[\]]")
_EVERYTHING = ("**", "**/*", "*")
_MOST_CHOICES = 64


def declared_paths(text: str, keys: tuple[str, ...]) -> tuple[str, ...]:
    """From the front matter, which is often not valid YAML: Cursor writes `globs: *.go,*.py`. Empty for all paths."""
    lines = split_lines(text[:20_000]) if text.startswith("---") else []
    found, key = list[str](), ""
    for line in lines[1 : max(front_matter_end(lines) - 1, 0)]:
        name, colon, value = line.partition(":")
        key, value = (name, value) if colon and name.isidentifier() else (key, line.strip().removeprefix("- "))
        if (key, value.strip()) in (("alwaysApply", "true"), ("trigger", "always_on")):
            return ()
        found += _LISTED.findall(f" {value}".partition(" #")[0]) if key in keys else ()
    return () if set(found) & set(_EVERYTHING) else tuple(found)


def overlap(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    return not ours or not theirs or any(_meet(*pair) for pair in product(_choices(ours), _choices(theirs)))


def covers(outer: tuple[str, ...], inner: tuple[str, ...]) -> bool:
    folders = tuple(glob.removesuffix("**") for glob in outer if glob.endswith("/**"))
    return not outer or (bool(inner) and all(glob in outer or glob.startswith(folders) for glob in inner))


def _choices(globs: tuple[str, ...]) -> list[str]:
    done, left = list[str](), [*globs]
    while left and len(done) + len(left) < _MOST_CHOICES:
        if found := _BRACES.search(glob := left.pop()):
            left += [glob[: found.start()] + choice.strip() + glob[found.end() :] for choice in found[1].split(",")]
        else:
            done.append(glob)
    return [*done, *left][:_MOST_CHOICES]


def _meet(one: str, other: str) -> bool:
    """Two globs can meet unless what they start with, or end with, differs."""
    (head, *_, tail), (other_head, *_, other_tail) = (_WILD.split(glob) * 2 for glob in (one, other))
    return (head.startswith(other_head) or other_head.startswith(head)) and (
        tail.endswith(other_tail) or other_tail.endswith(tail)
    )
