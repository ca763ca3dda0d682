"""Show a change, ask, and make it as one undoable write. The lock is never held while the person thinks."""

from collections.abc import Callable

from kmgrules._cli.terminal import ask, is_yes, say, warn
from kmgrules._enforce.registering import register
from kmgrules._errors import KmgrulesError
from kmgrules._workspace.journal import Journal
from kmgrules._workspace.site import Site
from kmgrules._workspace.state import State
from kmgrules._workspace.writer import Edits


def write(site: Site, summary: str, stage: Callable[[Edits], None], *, yes: bool, dry_run: bool = False) -> bool:
    """Whether anything was written. A file that changes after the diff was shown is left alone."""
    words = site.policy.say
    stage(edits := Edits(site))
    say(edits.diff() or words("change-none"))
    if dry_run or not edits.changed:
        return False
    if not confirmed(site, yes=yes):
        return False
    with (state := State(site)).locked():
        journal = Journal(state)
        if any(file.endswith(".toml") for file in edits.commit(journal, journal.begin(summary, ""))):
            state.notices += register(site)
    warn(*state.notices)
    return True


def confirmed(site: Site, *, yes: bool) -> bool:
    if (answer := "y" if yes else ask(site.policy.say("change-ask"))) is None:
        raise KmgrulesError(site.policy.say("change-no-terminal"))
    if not is_yes(answer):
        say(site.policy.say("change-declined"))
    return is_yes(answer)
