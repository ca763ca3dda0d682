"""Talk one offer through on the terminal. The lock is never held while the person thinks."""

import os
from contextlib import suppress

from typer import Exit

from kmgrules._cli.terminal import ask, say
from kmgrules._conversation import saving
from kmgrules._conversation.desk import Desk
from kmgrules._conversation.dialogue import Do
from kmgrules._draft.draft import Draft
from kmgrules._errors import KmgrulesError
from kmgrules._workspace.site import Site


def converse(draft: Draft, site: Site, key: str = "") -> None:
    """An empty answer leaves the offer for later."""
    with suppress(KmgrulesError):  # what is in the way is said when the person answers
        if draft.file and (diff := saving.plan(draft, Do.SAVE, site).edits.diff()):
            say(diff)
    desk = Desk(site, f"terminal-{os.getpid()}")
    say((outcome := desk.ask(draft, key)).message)
    while outcome.suggestions:
        if not (answer := ask(">")):
            say(site.policy.say("review-left") if desk.leave() else "")
            if outcome.has_failed:
                raise Exit(1)
            return
        say((outcome := desk.reply(answer)).message)
