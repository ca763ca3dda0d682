"""The write boundary: the only paths that evolve, and the built-in delegate, may change.

Paths are checked after links are followed, so a link cannot lead a write to a base skill or to the knowledge base.
"""

import re
from pathlib import Path

from kmgrules._errors import WriteError
from kmgrules._policy.policy import Compiled
from kmgrules._workspace.workspace import Workspace
from kmgrules._workspace.writer import Edits

RULES = ".unikit/RULES.md"
EVOLUTIONS = ".unikit/evolutions"
CURSOR = f"{EVOLUTIONS}/patch-cursor.json"
RECORD = f"{EVOLUTIONS}/patch-record.json"
SKILL_CONTEXT = ".unikit/skill-context/{skill}/SKILL.md"

_OWN = r"\.unikit/(skill-context/[^/]+/SKILL\.md|evolutions/([^/]+\.md|patch-(cursor|record)\.json(\.corrupt(-\d+)?)?))"
_DELEGATED = r"\.unikit/(RULES\.md|rules/[^/]+\.md)"


def own_edits(workspace: Workspace, policy: Compiled) -> Edits:
    return _bounded(_OWN, workspace, policy)


def delegated_edits(workspace: Workspace, policy: Compiled) -> Edits:
    return _bounded(_DELEGATED, workspace, policy)


def _bounded(allowed: str, workspace: Workspace, policy: Compiled) -> Edits:
    def check(path: Path) -> None:
        if not (
            path.is_relative_to(workspace.root) and re.fullmatch(allowed, path.relative_to(workspace.root).as_posix())
        ):
            raise WriteError(f"{path} is outside what evolve may write, so it is left alone")

    return Edits(workspace, policy, check)
