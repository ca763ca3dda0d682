"""What is being offered, and how far the conversation about it has got. Plain values only, so that it can be stored."""

from attrs import frozen

from kmgrules._policy.schema import Question
from kmgrules._vocabulary import Kind, Scope


@frozen(kw_only=True)
class Draft:
    kind: Kind
    quote: str  # the person's exact words
    text: str  # what would be saved
    why: str = ""
    context: str = ""
    request: str = ""  # the words that asked for a capture, which may name a destination
    unasked: bool = False  # a lesson or decision that was noticed, not requested
    scope: Scope | None = None
    file: str | None = None
    platform: str = ""
    platform_specific: bool = False
    question: Question | None = None
    options: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    route: str = ""
    signals: tuple[str, ...] = ()
