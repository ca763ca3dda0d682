"""`kmgrules list`"""

from itertools import groupby

from kmgrules._cli.terminal import AsJson, say, say_json, warn
from kmgrules._rulebook.inventory import Inventory
from kmgrules._workspace.site import Site


def list_rules(as_json: AsJson = False) -> None:
    """Show the rules in force here, and where each is."""
    inventory = Inventory(site := Site.around())
    rules = inventory.listed()
    warn(*inventory.skipped)
    if as_json:
        say_json([saved.as_json() for saved in rules])
    elif not rules:
        say(site.policy.say("list-none"))
    for file, own in groupby([] if as_json else rules, lambda saved: saved.file):
        say("\n".join([file, *(f"{saved.rule.start + 1:>6}  {saved.rule.text}" for saved in own)]))
