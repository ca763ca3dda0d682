"""Save an approved draft: check it against the rules in force, write it, and say what happened."""

from typing import NamedTuple

from attrs import evolve

from kmgrules._capture import filing
from kmgrules._capture.dialogue import Do
from kmgrules._capture.offers import key_of
from kmgrules._decide.draft import Draft
from kmgrules._decide.routing import RULE_FAMILIES, Router
from kmgrules._decide.suggestion import labels
from kmgrules._workspace.inventory import Inventory
from kmgrules._workspace.journal import Journal
from kmgrules._workspace.state import State
from kmgrules._workspace.writer import Edits


class Plan(NamedTuple):
    draft: Draft
    edits: Edits
    conflicts: list[filing.Conflict]  # if there are any, nothing is planned
    notes: list[str]


def plan(draft: Draft, do: Do, router: Router) -> Plan:
    edits = Edits(router.workspace, router.policy)
    if do is Do.SAVE_TRIGGER:
        filing.add_trigger(draft, draft.options[0], edits)
        return Plan(draft, edits, [], [])
    inventory = Inventory(router.workspace, router.policy)
    filing.prepare(draft, edits)
    found = [] if do is Do.SAVE_BESIDE else filing.conflicts(draft, inventory, edits)
    if found and not (do is Do.SAVE_INSTEAD and set(filing.fingerprints(found)) <= set(draft.options)):
        return Plan(draft, Edits(router.workspace, router.policy), found, inventory.skipped)
    filing.remove(found, draft, edits)
    removed = [router.policy.say("replaced", place=saved.place, text=saved.rule.text) for _, saved in found]
    return Plan(evolve(draft, file=filing.add(draft, edits)), edits, [], inventory.skipped + removed)


def carry_out(planned: Plan, state: State, offer: str = "") -> list[str]:
    """Plan and carry out under the same lock. Returns the files written."""
    journal = Journal(state)
    return planned.edits.commit(journal, journal.begin(planned.draft.text, offer or key_of(planned.draft)))


def confirmation(draft: Draft, router: Router) -> str:
    is_rule = router.target(draft).family in RULE_FAMILIES
    saved = router.policy.say("saved-rule" if is_rule else "saved-capture", file=draft.file, **labels(draft, router))
    return f"{saved} {router.policy.say('how-to-undo')}"
