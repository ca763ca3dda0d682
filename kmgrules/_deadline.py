"""A time limit for the hook, whose host gives up after ten seconds. It needs timer signals, which Windows lacks."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ends: list[float] = []
_holds: list[None] = []


class TimeUp(BaseException):
    """Not an `Exception`, so that nothing takes it for a fault of one file and carries on."""


def _tick(*_: object) -> None:
    if _ends and not _holds and time.monotonic() >= min(_ends):
        _ends.remove(min(_ends))
        raise TimeUp


@contextmanager
def within(seconds: float) -> Iterator[None]:
    _ends.append(end := time.monotonic() + seconds)
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGALRM, _tick)
        signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
    try:
        yield
    finally:
        _ends[:] = [other for other in _ends if other != end]


@contextmanager
def held() -> Iterator[None]:
    """No limit interrupts this."""
    _holds.append(None)
    try:
        yield
    finally:
        _holds.pop()
