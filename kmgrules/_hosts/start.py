"""What an agent is told when it starts: the saved rules that it would not read by itself."""

from kmgrules._rulebook.reach import Reach
from kmgrules._workspace.site import Site


def starting_context(site: Site, key: str) -> tuple[str, str]:
    """The message for the person, which is empty if all went in, and the context for the model."""
    start = (reach := Reach(site, key)).start()
    files = ", ".join(start.left_out)[:250]
    note = site.policy.say("hook-did-not-fit", count=start.left_out.total(), files=files) if files else ""
    context = "\n".join([*start.lines, "", note]) if start.included or note else ""
    return "\n".join([note, *reach.rulebook.skipped]).strip(), context
