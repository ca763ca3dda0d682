"""Which coding agents a project is set up for, by the policy's platform table."""

from attrs import field, frozen

from kmgrules._policy.policy import Compiled, enabled
from kmgrules._policy.schema import Condition
from kmgrules._workspace.workspace import Workspace
from kmgrules.grammars.nodes import Fact, holds

UNKNOWN = "unknown"


@frozen
class PlatformDetection:
    platform: str
    agents_present: bool
    candidates: tuple[str, ...]
    warnings: tuple[str, ...]
    _indicators: tuple[str, ...] = field(default=(), repr=False)  # what gave each candidate away


def detect(policy: Compiled, workspace: Workspace) -> PlatformDetection:
    warnings: dict[str, None] = {}
    seen: list[str] = []

    def find(fact: Fact) -> bool:
        name = fact.argument
        if name is None:
            return policy.model.facts.get(fact.name, False)
        if workspace.probe(fact.name, name):
            seen.append(name + "/" * (fact.name == "dir"))
        elif fact.name != "file" or name not in policy.model.miscased:
            return False
        elif workspace.is_broken_link(name):
            seen.append(name)
            warnings[policy.say("broken-link", path=name)] = None
        elif others := workspace.other_cases(name):
            seen.append(others[0])
            warnings[policy.say(policy.model.miscased[name], found=others[0])] = None
        else:
            return False
        return True

    agents_present = find(Fact("file", policy.model.layout.agents_file))
    found = {}
    for name, row in sorted(enabled(policy.model.platform).items(), key=lambda item: item[1].priority):
        seen.clear()
        if holds(row.when.tree, find):
            found[name] = seen[0] if seen else row.name
    return PlatformDetection(
        next(iter(found), UNKNOWN), agents_present, tuple(found), tuple(warnings), (*found.values(),)
    )


def is_met(condition: Condition, workspace: Workspace) -> bool:
    """A condition made of probes alone."""
    return holds(condition.tree, lambda fact: bool(fact.argument and workspace.probe(fact.name, fact.argument)))


def native_file(platform: str, policy: Compiled, workspace: Workspace) -> str:
    row = policy.model.platform[platform]
    return next((other.target for other in row.instead if is_met(other.when, workspace)), row.target)
