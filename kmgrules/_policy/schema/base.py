"""What all the tables share."""

from typing import NewType

from attrs import frozen

from kmgrules._policy.values import Pattern

# Strings that must name something else in the policy, and paths that must stay inside their folder.
TriggerName = NewType("TriggerName", str)
FactName = NewType("FactName", str)
ProjectPath = NewType("ProjectPath", str)
Json = NewType("Json", str)  # an object
Texts = tuple[str, ...]
NEVER = Pattern()


@frozen(kw_only=True, slots=False)
class Rule:
    why: str = ""
    enabled: bool = True
