"""Take back a recorded write."""

import os
from contextlib import suppress
from pathlib import Path

from kmgrules._workspace.atomic import put
from kmgrules._workspace.document import Document, current_bytes
from kmgrules._workspace.journal import Change, Journal, Record, digest
from kmgrules._workspace.workspace import Workspace


def reverse(record: Record, journal: Journal, workspace: Workspace) -> list[str]:
    """Take a write back, file by file in reverse, and say what happened to each."""
    report = [f"{workspace.shown(Path(change.path))}: {_take_back(change)}" for change in reversed(record.changes)]
    journal.drop(record.name)
    return report


def _take_back(change: Change) -> str:
    path = Path(change.path)
    if change.needed_by and os.path.lexists(change.needed_by):
        return f"kept, because {Path(change.needed_by).name} still exists"
    if os.path.realpath(path) != change.path:
        return "has become a link since, so it is left alone"
    now = current_bytes(path)
    if digest(now) == change.before:
        return "already as it was"
    if now is None:
        return "no longer exists"
    if digest(now) == change.after and digest(restored := change.reverse(now)) == change.before:
        put(path, restored)
        for folder in change.new_folders if restored is None else ():
            with suppress(OSError):
                os.rmdir(folder)
        return "removed" if restored is None else "restored"
    document = Document(str(path), path)
    found = [document.take_back(entry) for entry in reversed(change.entries)]
    if any(found):
        put(path, document.content)
    return (
        "has changed since, so only our entry was removed"
        if any(found)
        else "has changed since, and our entry is no longer in it"
    )
