"""What has been offered in a project, and what became of it."""

import os
import time
from enum import StrEnum
from typing import Any

from attrs import Factory, asdict, define, evolve, fields_dict

from kmgrules._decide.draft import Draft
from kmgrules._decide.wording import wording_of
from kmgrules._errors import MAX_RULE_CHARACTERS
from kmgrules._places import short_key, waiting_mark
from kmgrules._policy.policy import Compiled
from kmgrules._policy.schema import Question
from kmgrules._vocabulary import Kind, Scope
from kmgrules._workspace.safe_text import holds_secret
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace

_FILE = "offers.json"


class Status(StrEnum):
    OPEN = "open"
    SAVED = "saved"
    DECLINED = "declined"


@define
class Offer:
    key: str
    draft: Draft
    status: Status = Status.OPEN
    waiting_in: str | None = None  # the conversation whose next message may answer it
    prompt: str = ""  # a key of the message that last moved it on, to tell a second delivery of that message
    time: float = Factory(time.time)


def key_of(draft: Draft) -> str:
    """The same correction has the same key, whatever its case and punctuation."""
    is_whole = draft.text and draft.question is not Question.COMPLETE
    return short_key(wording_of(draft.text if is_whole else " ".join([draft.quote, draft.context, *draft.options])))


def storable(draft: Draft, policy: Compiled) -> Draft:
    """Drop the surroundings that hold a secret or are huge. The text itself is checked by the caller."""

    def kept(text: str) -> str:
        return "" if len(text) > MAX_RULE_CHARACTERS or holds_secret(text, policy) else text

    around = {name: kept(getattr(draft, name)) for name in ("quote", "why", "context", "request")}
    return evolve(draft, options=tuple(filter(kept, draft.options)), **around)  # type: ignore[arg-type]


class Offers:
    """Use only while the state is locked."""

    def __init__(self, state: State, workspace: Workspace) -> None:
        self._state, self._workspace = state, workspace
        self.by_key = state.load(_FILE, _parse) or {}

    def waiting_in(self, conversation: str) -> list[Offer]:
        return [offer for offer in self.by_key.values() if offer.waiting_in == conversation]

    def save(self, conversation: str | None = None) -> None:
        self._state.store(_FILE, {"offers": [asdict(offer) for offer in self.by_key.values()]})
        if conversation is not None:
            mark = waiting_mark(str(self._workspace.root), str(self._workspace.home), conversation)
            if self.waiting_in(conversation):
                os.close(os.open(mark, os.O_CREAT | os.O_WRONLY, 0o600))
            elif os.path.exists(mark):
                os.remove(mark)


def _parse(record: dict[str, Any]) -> dict[str, Offer]:
    offers = (
        Offer(
            str(one["key"]),
            _draft(one["draft"]),
            Status(one["status"]),
            one["waiting_in"],
            one["prompt"],
            float(one["time"]),
        )
        for one in record["offers"]
    )
    return {offer.key: offer for offer in offers}


def _draft(data: dict[str, Any]) -> Draft:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in data.items()
        if name in fields_dict(Draft)
    }
    for name, kind in (("kind", Kind), ("scope", Scope), ("question", Question)):
        values[name] = values[name] and kind(values[name])
    return Draft(**values)
