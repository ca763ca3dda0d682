"""What every command shares: safe output, questions that never hang, and the policy in force."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from kmgrules._errors import MAX_MESSAGE_BYTES, LimitError
from kmgrules._policy.cache import policy_in_force
from kmgrules._policy.policy import Policy
from kmgrules._printable import printable
from kmgrules._textfile import decode
from kmgrules._workspace.workspace import Workspace

_T = TypeVar("_T")


def say(text: object = "") -> None:
    print(printable(str(text)))


def warn(text: object) -> None:
    print(printable(str(text)), file=sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def ask(question: str) -> str | None:
    """The answer, or None if nobody is there to give one."""
    if not has_terminal():
        return None
    try:
        return input(f"{printable(question)} ").strip()
    except EOFError:
        return None


def text_argument(text: str) -> str:
    """The argument itself or, for `-`, standard input."""
    if text != "-":
        return text
    data = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1)
    if len(data) > MAX_MESSAGE_BYTES:
        raise LimitError("the message is larger than the limit of 1 MiB")
    return decode(data, "standard input")[0]


def with_progress(items: Iterable[_T], description: str) -> Iterator[_T]:
    if not sys.stderr.isatty():
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, description, console=Console(stderr=True), transient=True))


def policy_here() -> Policy:
    workspace = Workspace()
    return policy_in_force(str(workspace.root), str(workspace.home))
