"""What `doctor` reports."""

from typing import NamedTuple

from kmgrules._policy.policy import Compiled

_BAR = 20


class Finding(NamedTuple):
    kind: str
    text: str
    fix: str = ""  # empty if nothing is wrong
    file: str | None = None
    line: int | None = None


def finding(policy: Compiled, kind: str, /, **values: object) -> Finding:
    """It is a problem if the policy has a fix for it."""
    file, line = values.get("file"), values.get("line")
    fix = policy.say(f"fix-{kind}", **values) if f"fix-{kind}" in policy.model.messages["en"] else ""
    place = (file if isinstance(file, str) else None, line if isinstance(line, int) else None)
    return Finding(kind, policy.say(f"doctor-{kind}", **values), fix, *place)


def usage(policy: Compiled, what: str, size: int, most: int, unit: str, file: str | None = None) -> Finding:
    filled = min(_BAR, -(-size * _BAR // most))
    shown = {"bar": "█" * filled + "░" * (_BAR - filled), "share": f"{size / most:.0%}", "unit": policy.say(unit)}
    kind = "over-cap" if size > most else "cap"
    return finding(policy, kind, what=what, size=f"{size:,}", most=f"{most:,}", file=file, **shown)
