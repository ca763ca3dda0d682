"""`kmgrules review`, `list` and `undo`"""

from itertools import groupby
from typing import Annotated

from typer import Option

from kmgrules._capture.offers import Offer, Offers, Status
from kmgrules._capture.undoing import undo_if
from kmgrules._cli.interview import converse, router_here
from kmgrules._cli.terminal import ask, has_terminal, say, say_json, warn
from kmgrules._decide.routing import Router
from kmgrules._decide.suggestion import present
from kmgrules._errors import KmgrulesError
from kmgrules._workspace.inventory import Inventory
from kmgrules._workspace.journal import Record
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace


def review(
    declined: Annotated[bool, Option("--declined", help="Go through the ones that you said no to.")] = False,
) -> None:
    """Answer the suggestions that are waiting in this project. Without a terminal, list them."""
    router = router_here()
    state = State(router.workspace)
    with state.locked():
        offers = list(Offers(state, router.workspace).by_key.values())
    for notice in state.notices:
        warn(notice)
    chosen = [offer for offer in offers if offer.status is (Status.DECLINED if declined else Status.OPEN)]
    if has_terminal() and chosen:
        say("Press Enter to leave one for later.\n")
    for offer in chosen:
        _review_one(offer, router)
    if not chosen:
        say("Nothing has been declined." if declined else "No suggestions are waiting.")
    if not declined and (count := sum(offer.status is Status.DECLINED for offer in offers)):
        say(f"{count} declined: see `kmgrules review --declined`.")


def _review_one(offer: Offer, router: Router) -> None:
    offer.draft = router.refreshed(offer.draft)
    if has_terminal():
        converse(offer, Router(router.policy, Workspace()))
    else:
        say(present(offer.draft, router).render())
    say()


def list_rules(as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """Show the rules in force here, and where each is."""
    router = router_here()
    inventory = Inventory(router.workspace, router.policy)
    rules = inventory.listed()
    for line in inventory.skipped:
        warn(line)
    if as_json:
        say_json([saved.as_json() for saved in rules])
        return
    for file, own in groupby(rules, lambda saved: saved.file):
        say(file)
        for saved in own:
            say(f"{saved.rule.start + 1:>6}  {saved.rule.text}")
    if not rules:
        say("No rules are in force here. Save one with `kmgrules add`.")


def undo(yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Take back the last write made from this project."""

    def is_approved(record: Record) -> bool:
        answer = "y" if yes else ask(f'Undo "{record.summary}"? [y/N]')
        if answer is None:
            raise KmgrulesError(f'there is no terminal to ask on: add --yes to undo "{record.summary}"')
        return answer.lower() in ("y", "yes")

    say(undo_if(is_approved, Workspace()))
