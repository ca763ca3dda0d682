"""Save an approved draft: check it against the rules in force, write it, and say what happened."""

from typing import NamedTuple

from attrs import evolve

from kmgrules._conversation import filing
from kmgrules._conversation.dialogue import Do
from kmgrules._draft.draft import Draft
from kmgrules._draft.questions import Conflict, OnlyWhen
from kmgrules._draft.suggestion import labels
from kmgrules._places import short_key
from kmgrules._rulebook.inventory import Inventory
from kmgrules._vocabulary import Relation
from kmgrules._workspace.journal import Journal
from kmgrules._workspace.site import Site
from kmgrules._workspace.state import State
from kmgrules._workspace.writer import Edits


class Plan(NamedTuple):
    draft: Draft
    edits: Edits
    conflicts: list[filing.Conflict]  # if there are any, nothing is planned
    notes: list[str]
    skipped: list[str]  # the files that could not be read

    def describe(self) -> str:
        """What is in the way, or else the change."""
        say, names = self.edits.policy.say, {Relation.SAME: "duplicate", Relation.OPPOSITE: "contradiction"}
        lines = (say(names[relation], place=saved.place, text=saved.rule.text) for relation, saved in self.conflicts)
        return "\n".join(lines) or self.edits.diff()


def plan(draft: Draft, do: Do, site: Site) -> Plan:
    edits, inventory = Edits(site), Inventory(site)
    if isinstance(draft.question, OnlyWhen):
        filing.add_trigger(draft, draft.question.situation, edits)
        return Plan(draft, edits, [], [], [])
    filing.prepare(draft, edits)
    found = [] if do is Do.SAVE_BESIDE else filing.conflicts(draft, inventory, edits)
    shown = draft.question.fingerprints if do is Do.SAVE_INSTEAD and isinstance(draft.question, Conflict) else ()
    if not set(fingerprints(found)) <= set(shown):
        return Plan(draft, Edits(site), found, [], inventory.skipped)
    filing.remove(found, draft, edits)
    removed = [site.policy.say("replaced", place=saved.place, text=saved.rule.text) for _, saved in found]
    return Plan(evolve(draft, file=filing.add(draft, edits)), edits, [], removed, inventory.skipped)


def fingerprints(found: list[filing.Conflict]) -> tuple[str, ...]:
    """To tell later whether these are still the conflicts that the person was shown."""
    return tuple(short_key(f"{saved.file} {saved.rule.text}") for _, saved in found)


def carry_out(planned: Plan, state: State, offer: str) -> list[str]:
    """Plan and carry out under the same lock. Returns the files written."""
    journal = Journal(state)
    return planned.edits.commit(journal, journal.begin(planned.draft.text, offer))


def confirmation(draft: Draft, site: Site) -> str:
    say = site.policy.say
    if isinstance(draft.question, OnlyWhen):
        saved = say("saved-trigger", situation=draft.question.situation)
    else:
        saved = say(
            "saved-rule" if draft.is_rule(site.policy) else "saved-capture", file=draft.file, **labels(draft, site)
        )
    tools = (tool for tool in site.policy.model.generator.values() if draft.file in tool.sources)
    return " ".join([saved, *(say("saved-source", command=tool.command) for tool in tools), say("how-to-undo")])
