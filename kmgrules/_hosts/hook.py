"""`kmgrules hook`: a new process on every prompt, which must never block one.

Most prompts hold no cue and answer no question. For those, this decides from the compiled sieve and exits, having
imported little more than `os` and `json`. Everything else goes to `respond`.
"""

from __future__ import annotations

import gc
import json
import os
import sys

from kmgrules._form import Form, stored_form
from kmgrules._hosts.payload import Payload
from kmgrules._jsonpath import value_at
from kmgrules._matching.sieve import Sieve
from kmgrules._places import project_root, waiting_mark

_MOST_BYTES = 32 << 20
_FOLDER_KEYS = ("cwd", "workspace_roots.0")  # not in policy, because the folder decides which policy is in force
_USAGE = (
    "kmgrules hook is run by a coding agent, with a JSON payload on standard input. Set it up with `kmgrules install`."
)


def run_hook(arguments: list[str]) -> None:
    """Ends the process."""
    gc.disable()  # the process is short, and loading a policy would set off many collections
    home = os.path.abspath(os.path.expanduser("~"))
    try:
        answer = _USAGE if "--help" in arguments or sys.stdin.isatty() else _answer(arguments, home)
    except BaseException as error:  # whatever went wrong, the prompt must go through
        from kmgrules._hosts.faults import report

        notice = report(error, home)
        answer = json.dumps({"systemMessage": notice} if notice else {})
    try:
        sys.stdout.write(answer + "\n")  # ASCII, so the locale cannot matter
        sys.stdout.flush()
    finally:
        os._exit(0)  # even if the host has closed the pipe; skipping Python's clean-up also saves time


def _answer(arguments: list[str], home: str) -> str:
    raw = sys.stdin.buffer.read(_MOST_BYTES)
    try:
        data = json.loads(raw.decode(json.detect_encoding(raw), "replace"))
    except ValueError:
        data = None
    if not isinstance(data, dict):
        raise ValueError("the hook's input is not a JSON object")
    given = (value_at(data, key) for key in _FOLDER_KEYS)
    folder = next((one for one in given if one and isinstance(one, str)), os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    root = project_root(folder)
    if not arguments and (form := stored_form(root, home)):
        payload = Payload(data, form)
        if not payload.is_start and not (payload.is_typed_prompt and _may_matter(payload, form, root, home)):
            return str(payload.format["idle"])
    from kmgrules._hosts.respond import respond

    return respond(data, arguments, root, home)


def _may_matter(payload: Payload, form: Form, root: str, home: str) -> bool:
    is_waiting = os.path.exists(waiting_mark(root, home, payload.conversation))
    return is_waiting or bool(Sieve(form["trigger sieve"]).passing(payload.prompt))
