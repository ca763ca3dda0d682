"""`kmgrules hook`: a new process on every prompt, which must never block one.

Most prompts hold no cue and answer no question. For those, this decides from the cached sieves and exits, having
imported little more than `os` and `json`. Everything else goes to `respond`.
"""

from __future__ import annotations

import gc
import json
import os
import sys

from kmgrules._cachefile import Cache
from kmgrules._hosts.payload import Payload, value_at
from kmgrules._matching.index import Index
from kmgrules._matching.letters import pieces
from kmgrules._places import project_root, waiting_mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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
    cache = Cache(root, home)
    if not arguments and (cues := cache.read("cues")):
        hooks, formats, index = json.loads(cues)
        payload = Payload(data, hooks, formats)
        if not payload.is_start and not (payload.is_typed_prompt and _may_matter(payload, index, cache, root, home)):
            return str(payload.format["idle"])
    from kmgrules._hosts.respond import respond

    return respond(data, arguments, root, home, cache)


def _may_matter(payload: Payload, index: list[Any], cache: Cache, root: str, home: str) -> bool:
    if os.path.exists(waiting_mark(root, home, payload.conversation)):
        return True
    own_pieces = pieces(payload.prompt)
    options = Index.from_data(index).candidates(own_pieces)
    if not options or not (sieve := cache.read("sieve")):
        return bool(options)
    from kmgrules._matching.sieve import Sieve

    return bool(Sieve.from_data(json.loads(sieve)).passing(options, payload.prompt, own_pieces))
