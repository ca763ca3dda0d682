"""What an agent is told when it starts: the saved rules that it would not read by itself."""

from collections import Counter

from kmgrules._rulebook.inventory import Inventory, SavedRule
from kmgrules._workspace.site import Site

_ROOM_FOR_NOTE = 400
_MOST_LINES = 3000  # of one file: far more than any host takes


def supplied_rules(inventory: Inventory, site: Site, *, loads_memory: bool) -> list[SavedRule]:
    files = site.policy.model.files
    patterns = [*inventory.own_files(), *files.supplied, *(() if loads_memory else files.project_memory)]
    return list(inventory.rules_in(patterns, with_examples=True, most_lines=_MOST_LINES))


def starting_context(site: Site, cap: int, *, loads_memory: bool) -> tuple[str, str]:
    """The message for the person, which is empty if all went in, and the context for the model."""
    policy, inventory = site.policy, Inventory(site)
    lines, left_out = [policy.say("hook-start")], Counter[str]()
    room, file, section = cap - _ROOM_FOR_NOTE - _size(lines), "", ""
    for saved in supplied_rules(inventory, site, loads_memory=loads_memory):
        new = ["", policy.say("hook-from", file=saved.file)] * (saved.file != file)
        if saved.rule.section and (saved.file, saved.rule.section) != (file, section):
            new.append(f"{saved.rule.section}:")
        new.append(saved.rule.text if "\n" in saved.rule.text else f"- {saved.rule.text}")
        if _size(new) > room:
            left_out[saved.file] += 1
        else:
            lines += new
            room, file, section = room - _size(new), saved.file, saved.rule.section
    left_out += inventory.unread
    note = policy.say("hook-did-not-fit", count=left_out.total(), files=", ".join(left_out)[:250]) if left_out else ""
    return "\n".join([note, *inventory.skipped]).strip(), "\n".join([*lines, "", note]) if file or note else ""


def _size(lines: list[str]) -> int:
    """In bytes, which is never fewer than a host's characters, and follows tokens better in other scripts."""
    return sum(len(line.encode()) + 1 for line in lines)
