"""The capture flow, turn by turn. All that it remembers is on disk, so each turn may be a new process."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from attrs import frozen

from kmgrules._api import compiled, known_facts, turns_of
from kmgrules._capture.desk import Desk
from kmgrules._decide.pipeline import decide
from kmgrules._decide.routing import Router
from kmgrules._decide.suggestion import Suggestion
from kmgrules._errors import check_message
from kmgrules._policy.policy import Policy
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import StrPath, Workspace


@frozen
class Turn:
    """`message` is what to show the person, and is empty if there is nothing to say.

    `suggestions` await an answer, and `written` names the files that this turn changed.
    """

    message: str = ""
    suggestions: tuple[Suggestion, ...] = ()
    written: tuple[str, ...] = ()


class Conversation:
    """One person's conversation with an agent. Conversations with different names never answer each other's offers."""

    def __init__(
        self,
        name: str = "default",
        *,
        cwd: StrPath | None = None,
        home: StrPath | None = None,
        policy: Policy | None = None,
    ) -> None:
        workspace = Workspace(cwd, home)
        self._name, self._root, self._home, self._policy = name, workspace.root, workspace.home, policy

    def hear(self, text: str, *, previous: str | Sequence[str] | None = None, facts: Iterable[str] = ()) -> Turn:
        """Take whatever the person typed next: a reply to the open suggestions, or a message that may hold new ones."""
        check_message(text)
        with self._desk() as desk:
            if not desk.reply(text, is_surely_a_reply=desk.expects_free_text):
                result = decide(text, turns_of(previous), desk.router, known_facts(facts, desk.router.policy))
                desk.offer([suggestion._draft for suggestion in result.suggestions])
            return _turn(desk)

    def reply(self, text: str) -> Turn:
        """Take text that is known to answer the open suggestions. If it is not understood, they are asked again."""
        check_message(text)
        with self._desk() as desk:
            desk.reply_or_ask_again(text)
            return _turn(desk)

    @contextmanager
    def _desk(self) -> Iterator[Desk]:
        workspace = Workspace(self._root, self._home)
        with Desk.opened(self._name, Router(compiled(self._policy), workspace), State(workspace)) as desk:
            yield desk


def _turn(desk: Desk) -> Turn:
    return Turn(desk.message(), desk.suggestions(), tuple(desk.written))
