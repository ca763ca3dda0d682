"""The policy in force for a project, through a cache, so that a command or a hook need not parse anything."""

import os
from contextlib import suppress

from kmgrules import _cachefile
from kmgrules._places import PROJECT_LAYER, USER_LAYER
from kmgrules._policy.policy import Policy, policy_from_json


def layer_files(root: str, home: str) -> tuple[list[str], str | None]:
    """The person's own layer, and the project's, where they exist."""
    user, project = os.path.join(home, USER_LAYER), os.path.join(root, PROJECT_LAYER)
    return [user] if os.path.lexists(user) else [], project if os.path.lexists(project) else None


def policy_in_force(root: str, home: str) -> Policy:
    cache = _cachefile.Cache(root, home)
    if stored := cache.read("policy"):
        with suppress(Exception):  # whatever is wrong with a cache, it may cost only time
            return policy_from_json(stored)
    from kmgrules._policy.loading import load

    policy = load(*layer_files(root, home))
    cache.write("policy", policy._compiled.as_json)
    return policy
