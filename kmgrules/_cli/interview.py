"""Talk one offer through on the terminal. The lock is never held while the person thinks."""

import os
from contextlib import suppress

from typer import Exit

from kmgrules._capture import saving
from kmgrules._capture.desk import Desk
from kmgrules._capture.dialogue import Do
from kmgrules._capture.offers import Offer, Status
from kmgrules._cli.terminal import ask, policy_here, say
from kmgrules._decide.routing import Router
from kmgrules._errors import KmgrulesError
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace


def router_here() -> Router:
    return Router(policy_here()._compiled, Workspace())


def converse(offer: Offer, router: Router) -> None:
    """An empty answer leaves the offer for later."""
    name = f"terminal-{os.getpid()}"
    with suppress(KmgrulesError):  # what is in the way is said when the person answers
        if offer.draft.file and (diff := saving.plan(offer.draft, Do.SAVE, router).edits.diff()):
            say(diff)
    with Desk.opened(name, router, State(router.workspace)) as desk:
        desk.offers.by_key[offer.key] = offer
        desk.ask(offer, offer.draft)
    say(desk.message())
    while desk.waiting:
        answer, has_failed = ask(">"), desk.has_failed
        with Desk.opened(name, Router(router.policy, Workspace()), State(router.workspace)) as desk:
            if not answer:
                desk.offer([])
            else:
                desk.reply_or_ask_again(answer)
        say(
            desk.message()
            or ("Left for `kmgrules review`." if desk.offers.by_key[offer.key].status is Status.OPEN else "")
        )
        if has_failed and not answer:
            raise Exit(1)
