"""Take back a project's last write."""

from collections.abc import Callable

from attrs import evolve

from kmgrules._capture.offers import Offers, Status
from kmgrules._errors import KmgrulesError
from kmgrules._workspace.journal import Journal, Record
from kmgrules._workspace.reversal import reverse
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import StrPath, Workspace


def undo(*, cwd: StrPath | None = None, home: StrPath | None = None) -> str:
    """Take back the last write made from this project, and say what was done.

    The exact bytes are restored or, if a file has changed since, only our entry is removed.
    """
    return undo_if(lambda _: True, Workspace(cwd, home))


def undo_if(is_approved: Callable[[Record], bool], workspace: Workspace) -> str:
    state = State(workspace)
    journal = Journal(state)
    with state.locked():
        record = journal.last()
    if record is None:
        raise KmgrulesError("\n".join([*state.notices, "there is nothing to undo in this project"]))
    if not is_approved(record):  # asked without the lock, which a hook may need meanwhile
        return "Nothing was undone."
    with state.locked():
        if journal.last() != record:
            raise KmgrulesError("another write was made meanwhile; nothing was undone")
        report = reverse(record, journal, workspace)
        offers, earlier = Offers(state, workspace), journal.last()
        if offer := offers.by_key.get(record.offer):
            offer.waiting_in = None
            is_still_saved = earlier and earlier.offer == record.offer  # only its trigger entry went
            offer.status = offer.status if is_still_saved else Status.DECLINED
            offer.draft = evolve(offer.draft, question=None, options=())
            offers.save()
    return "\n".join([*state.notices, f"Undone: {record.summary}", *(f"  {line}" for line in report)])
