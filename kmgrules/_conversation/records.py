"""The stored format of offers. It stands apart from `Draft`, which may change without changing it."""

from typing import Any, ClassVar

from attrs import astuple, fields_dict, frozen

from kmgrules._conversation.status import Status
from kmgrules._draft import questions
from kmgrules._draft.draft import Draft
from kmgrules._policy.choices import Ask
from kmgrules._vocabulary import Kind, Scope

_LISTING = (questions.WhichPlatform, questions.WhichPlatformFile, questions.WhichSubfile, questions.WhichReferent)
_MAKERS: dict[Ask, Any] = {kind.ask: kind for kind in (*_LISTING, questions.Conflict)}
_WITH_ONE: dict[Ask, Any] = {kind.ask: kind for kind in (questions.OnlyWhen, questions.Forget, questions.Enforce)}


@frozen(kw_only=True)
class DraftRecord:
    kind: Kind
    quote: str
    text: str
    why: str
    context: str
    request: str
    unasked: bool
    scope: Scope | None
    file: str | None
    platform: str
    platform_specific: bool
    question: Ask | None
    options: tuple[str, ...]  # what the question carries
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, draft: Draft) -> "DraftRecord":
        question = draft.question
        carried: Any = (
            () if not question or isinstance(question, questions.Plain) else astuple(question, recurse=False)[0]
        )
        options = (carried,) if isinstance(carried, str) else carried
        return cls(**_shared(draft), question=question.ask if question else None, options=options)

    def draft(self) -> Draft:
        question: questions.Question | None = questions.Plain(self.question) if self.question else None
        if self.question in _MAKERS and (self.options or self.question is Ask.REFERENT):
            question = _MAKERS[self.question](self.options)
        elif self.question in _WITH_ONE and self.options:
            question = _WITH_ONE[self.question](self.options[0])
        return Draft(**_shared(self), question=question)


@frozen
class OfferRecord:
    key: str
    draft: DraftRecord
    status: Status
    waiting_in: str | None
    prompt: str
    time: float
    # Since format 2.
    number: int = 0
    lapsed_in: str | None = None
    is_seen: bool = True


@frozen
class OffersRecord:
    FORMAT: ClassVar[int] = 2
    offers: list[OfferRecord]
    screened: str = ""  # a key of the policy on secrets that the state was last checked against


def _shared(source: Draft | DraftRecord) -> dict[str, Any]:
    return {name: getattr(source, name) for name in fields_dict(DraftRecord) if name not in ("question", "options")}
