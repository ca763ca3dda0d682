"""`kmgrules mcp`: evaluate, reply and list, for the hosts that have no hooks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from kmgrules._api import turns_of
from kmgrules._capture.desk import Desk
from kmgrules._decide.pipeline import decide
from kmgrules._decide.routing import Router
from kmgrules._errors import InputError, KmgrulesError, check_message
from kmgrules._policy.cache import policy_in_force
from kmgrules._workspace.inventory import Inventory
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace

server = MCPServer(
    "kmgrules",
    instructions=(
        "kmgrules keeps the user's standing rules. Call `list` at the start of a task and follow what it returns. "
        "When the user corrects how you work, or asks you to remember something, call `evaluate` with their "
        "exact words, show them its message, and pass their answer to `reply`. Never answer for them."
    ),
)
_CONVERSATION = f"mcp-{os.getpid()}"


@contextmanager
def _router(cwd: str | None) -> Iterator[Router]:
    try:
        if cwd and not os.path.isdir(cwd):
            raise InputError(f"{cwd}: is not a folder")
        workspace = Workspace(cwd or os.environ.get("CLAUDE_PROJECT_DIR"))
        yield Router(policy_in_force(str(workspace.root), str(workspace.home))._compiled, workspace)
    except (KmgrulesError, OSError) as error:
        raise ToolError(str(error)) from None


def _outcome(desk: Desk) -> dict[str, Any]:
    suggestions = [{"kind": one.kind.value, **one.payload()} for one in desk.suggestions()]
    return {"message": desk.message(), "suggestions": suggestions, "written": desk.written}


@server.tool()
def evaluate(text: str, previous: str | None = None, cwd: str | None = None) -> dict[str, Any]:
    """Look for standing rules in the user's message. `previous` is your last turn, `cwd` the project. Saves nothing."""
    with _router(cwd) as router, Desk.opened(_CONVERSATION, router, State(router.workspace)) as desk:
        check_message(text)
        desk.offer([one._draft for one in decide(text, turns_of(previous), router).suggestions])
        return _outcome(desk)


@server.tool()
def reply(text: str, cwd: str | None = None) -> dict[str, Any]:
    """Pass on the user's own answer to the open suggestion. This is what saves a rule."""
    with _router(cwd) as router, Desk.opened(_CONVERSATION, router, State(router.workspace)) as desk:
        check_message(text)
        if not desk.waiting:
            raise InputError("no suggestion is waiting for an answer")
        desk.reply_or_ask_again(text)
        return _outcome(desk)


@server.tool(name="list")
def list_rules(cwd: str | None = None) -> dict[str, Any]:
    """The rules in force in the project, with the file and line of each."""
    with _router(cwd) as router:
        inventory = Inventory(router.workspace, router.policy)
        return {"rules": [saved.as_json() for saved in inventory.listed()], "warnings": inventory.skipped}
