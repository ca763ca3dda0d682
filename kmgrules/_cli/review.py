"""`kmgrules review`"""

from typing import Annotated

from typer import Option

from kmgrules._cli.interview import converse
from kmgrules._cli.terminal import has_terminal, say, warn
from kmgrules._conversation.desk import Desk
from kmgrules._draft.placing import refreshed
from kmgrules._draft.suggestion import present
from kmgrules._workspace.site import Site


def review(
    declined: Annotated[bool, Option("--declined", help="Go through the ones that you said no to.")] = False,
) -> None:
    """Answer the suggestions that are waiting in this project. Without a terminal, list them."""
    desk = Desk(site := Site.around())
    chosen = desk.stored(declined=declined)
    warn(*desk.take_notices())
    if not chosen:
        say(site.policy.say("review-none-declined" if declined else "review-none"))
    elif has_terminal():
        say(site.policy.say("review-intro"))
    for key, draft in chosen.items():
        site = site.fresh()
        if has_terminal():
            converse(refreshed(draft, site), site, key)
        else:
            say(present(refreshed(draft, site), site).render())
        say()
    if not declined and (count := len(desk.stored(declined=True))):
        say(site.policy.say("review-declined", count=count))
