"""A mistake in a policy, and how it is shown."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from attrs import frozen

from kmgrules.grammars.nodes import GrammarError

Key = tuple[str | int, ...]
_EXCERPT = 60
_MOST_CHOICES = 2000


@frozen
class Problem:
    file: str
    key: Key
    error: Exception

    def __str__(self) -> str:
        lines = [": ".join(filter(None, (self.file, dotted(self.key)[:200], str(self.error)[:500])))]
        if isinstance(self.error, GrammarError):
            lines += _underline(self.error)
            if self.error.hint:
                lines.append(f"  help: {self.error.hint}")
        return "\n".join(lines)


def dotted(key: Key) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


def unknown(
    what: str, name: str, known: Iterable[str], source: str = "", at: int = 0, shown: str = "{}"
) -> GrammarError:
    """`shown` is how such a name is written, for example `<{}>`."""
    choices = sorted(islice(known, _MOST_CHOICES))
    close = get_close_matches(name[:_EXCERPT], choices, n=1, cutoff=0.7)
    hint = f"did you mean {shown.format(close[0])}?" if close else ""
    if not close and 0 < len(choices) <= 16:
        hint = f"choose from {', '.join(choices)}"
    return GrammarError(f'there is no {what} named "{name}"', source or name, at, len(shown.format(name)), hint)


def _underline(error: GrammarError) -> list[str]:
    start = max(error.source.rfind("\n", 0, error.at) + 1, error.at - _EXCERPT)
    excerpt = error.source[start : error.at + _EXCERPT].split("\n")[0].replace("\t", " ")
    return [f"    {excerpt}", f"    {' ' * (error.at - start)}{'^' * min(error.length, _EXCERPT)}"]
