"""`kmgrules add`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

from kmgrules._capture import filing, saving
from kmgrules._capture.desk import Desk
from kmgrules._capture.dialogue import Do
from kmgrules._capture.offers import Offer, Status, key_of, storable
from kmgrules._cli.interview import converse, router_here
from kmgrules._cli.terminal import has_terminal, say, text_argument, warn
from kmgrules._decide.draft import Draft
from kmgrules._decide.replies import read_reply
from kmgrules._decide.routing import Router
from kmgrules._decide.suggestion import present, question_text
from kmgrules._decide.wording import preview
from kmgrules._errors import InputError, KmgrulesError
from kmgrules._policy.schema import Action
from kmgrules._vocabulary import Kind, Relation
from kmgrules._workspace.safe_text import check_savable
from kmgrules._workspace.state import State


def add(
    text: Annotated[str, Argument(help="The rule, or - for standard input.")],
    to: Annotated[str | None, Option(help="Where it goes: a shortcut such as personal-me or agents.")] = None,
    yes: Annotated[
        bool, Option("--yes", "-y", help="Do not ask. Skips a duplicate and refuses a contradiction.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the change, and write nothing.")] = False,
) -> None:
    """Save a rule, after showing the change."""
    router = router_here()
    draft = _draft(text_argument(text), to, router)
    if not (yes or dry_run) and has_terminal():
        converse(Offer(key_of(draft), draft), router)
        return
    if not draft.file:
        raise InputError(f"nothing was written. {question_text(draft, router)}")
    for warning in draft.warnings:
        warn(warning)
    if dry_run or not yes:
        say(present(draft, router).render())
        _show(saving.plan(draft, Do.SAVE, router))
        if not dry_run:
            raise KmgrulesError("nothing was written, because there is no terminal to ask on: add --yes to save it")
        return
    _save_unasked(draft, router)


def _draft(text: str, to: str | None, router: Router) -> Draft:
    check_savable(text, router.policy)
    draft = router.route(Draft(kind=Kind.RULE, quote=text, text=preview(text, router.policy)))
    if to is None:
        return draft
    answer = read_reply(to, router.policy)
    if not answer or not (answer.names_destination or answer.action is Action.ACCEPT):
        choices = "project-rule, project-me, personal-rule, personal-me, platform, agents"
        raise BadParameter(f'"{to}" names no place; use {choices}, or a file such as CLAUDE.md', param_hint="--to")
    return router.retarget(draft, answer) if draft.scope and answer.names_destination else draft


def _show(planned: saving.Plan) -> None:
    for line in planned.notes:
        warn(line)
    say(
        "\n".join(filing.describe(conflict, planned.edits.policy) for conflict in planned.conflicts)
        or planned.edits.diff()
    )


def _save_unasked(draft: Draft, router: Router) -> None:
    state = State(router.workspace)
    try:
        with Desk.opened("", router, state) as desk:
            planned = saving.plan(draft, Do.SAVE, router)
            _show(planned)
            if any(relation is Relation.OPPOSITE for relation, _ in planned.conflicts):
                raise KmgrulesError("nothing was written: run it on a terminal, without --yes, to replace or keep both")
            desk.written += saving.carry_out(planned, state)
            desk.offers.by_key[key_of(draft)] = Offer(
                key_of(draft), storable(planned.draft, router.policy), Status.SAVED
            )
    finally:
        for notice in state.notices:
            warn(notice)
    say("Skipped as a duplicate." if planned.conflicts else saving.confirmation(planned.draft, router))
