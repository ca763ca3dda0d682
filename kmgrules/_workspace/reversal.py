"""Take back a recorded write."""

import os
from contextlib import suppress
from pathlib import Path

from kmgrules._workspace.atomic import put
from kmgrules._workspace.document import Document, current_bytes
from kmgrules._workspace.journal import Change, Journal, Record, digest
from kmgrules._workspace.site import Site


def reverse(record: Record, journal: Journal, site: Site) -> list[str]:
    """Take a write back, file by file in reverse, and say what happened to each."""
    report = [
        site.policy.say(_take_back(one), file=site.workspace.shown(Path(one.path)), other=Path(one.needed_by).name)
        for one in reversed(record.changes)
    ]
    journal.drop(record.name)
    return report


def _take_back(change: Change) -> str:
    """Returns the id of a message."""
    path = Path(change.path)
    if change.needed_by and os.path.lexists(change.needed_by):
        return "undo-needed"
    if os.path.realpath(path) != change.path:
        return "undo-link"
    now = current_bytes(path)
    if digest(now) == change.before:
        return "undo-unchanged"
    if now is None:
        return "undo-missing"
    if digest(now) == change.after and digest(restored := change.reverse(now)) == change.before:
        put(path, restored)
        for folder in change.new_folders if restored is None else ():
            with suppress(OSError):
                os.rmdir(folder)
        return "undo-removed" if restored is None else "undo-restored"
    document = Document(str(path), path)
    found = [document.take_back(entry) for entry in reversed(change.entries)]
    if any(found):
        put(path, document.content)
    return "undo-entry-only" if any(found) else "undo-entry-gone"
