"""`kmgrules add`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

from kmgrules._cli.interview import converse
from kmgrules._cli.terminal import DryRun, has_terminal, say, text_argument, warn
from kmgrules._conversation import saving
from kmgrules._conversation.desk import Desk
from kmgrules._conversation.dialogue import Do
from kmgrules._draft.draft import Draft
from kmgrules._draft.placing import given, retarget, why_not_there
from kmgrules._draft.replies import read_reply
from kmgrules._draft.suggestion import present, question_text
from kmgrules._draft.wording import preview
from kmgrules._errors import InputError, KmgrulesError
from kmgrules._policy.choices import Action
from kmgrules._rulebook.inventory import Inventory
from kmgrules._vocabulary import Kind
from kmgrules._workspace.safe_text import check_savable, inert
from kmgrules._workspace.site import Site


def add(
    text: Annotated[str, Argument(help="The rule, or - for standard input.")],
    to: Annotated[str | None, Option(help="Where it goes: a shortcut such as personal-me or agents.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask: skip a duplicate, refuse a contradiction.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Save a rule, after showing the change."""
    site = Site.around()
    draft = _draft(text_argument(text), to, site)
    if not (yes or dry_run) and has_terminal():
        converse(draft, site)
        return
    if not draft.file:
        raise InputError(site.policy.say("add-unplaced", question=question_text(draft, site)))
    warn(*draft.warnings)
    if yes and not dry_run:
        desk = Desk(site)
        try:
            say(desk.save(draft, say))
        finally:
            warn(*desk.take_notices())
        stops = draft.is_rule(site.policy) and saving.would_stop(draft, site)
        if stops and inert(draft.text) in Inventory(site.fresh()).text(draft.file):  # not so after a duplicate
            say(site.policy.say("add-may-enforce", stops=stops))
        return
    say(present(draft, site).render())
    planned = saving.plan(draft, Do.SAVE, site)
    warn(*planned.skipped)
    say(planned.describe())
    if not dry_run:
        raise KmgrulesError(site.policy.say("add-no-terminal"))


def _draft(text: str, to: str | None, site: Site) -> Draft:
    check_savable(text, site.policy)
    draft = given(Draft(kind=Kind.RULE, quote=text, text=""), preview(text, site.policy), site)
    return draft if to is None else placed(draft, to, site)


def placed(draft: Draft, to: str, site: Site) -> Draft:
    answer = read_reply(to, site.policy)
    if not answer or not (answer.names_destination or answer.action is Action.ACCEPT):
        raise BadParameter(site.policy.say("add-no-place", place=to), param_hint="--to")
    draft = retarget(draft, answer, site) if draft.scope and answer.names_destination else draft
    if draft.scope and (cause := why_not_there(draft, answer, site)):
        raise BadParameter(cause, param_hint="--to")
    return draft
