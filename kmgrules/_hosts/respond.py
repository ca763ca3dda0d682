"""The hook's full path: load the policy, renew the idle path's cache, and handle the event."""

import json
from contextlib import suppress
from typing import Any

from attrs import asdict

from kmgrules._cachefile import Cache
from kmgrules._decide.routing import Router
from kmgrules._errors import InputError, KmgrulesError, PolicyError
from kmgrules._hosts.payload import Payload
from kmgrules._policy.cache import layer_files, policy_in_force
from kmgrules._policy.policy import Compiled
from kmgrules._policy.schema import Pattern
from kmgrules._printable import printable
from kmgrules._workspace.workspace import Workspace


def respond(data: dict[str, Any], arguments: list[str], root: str, home: str, cache: Cache) -> str:
    faults: list[Exception] = [InputError(f"the hook takes no arguments, so it ignores {' '.join(arguments)}")] * bool(
        arguments
    )
    try:
        policy = policy_in_force(root, home)._compiled
    except PolicyError as error:
        faults.append(PolicyError(*error.problems, "Until this is fixed, the hook works without that file."))
        policy = _without_broken_layers(root, home)
    hooks = asdict(policy.model.hooks, filter=lambda _, value: not isinstance(value, Pattern))
    # The row that fits any payload must come last, even after those that a layer adds.
    formats = sorted(map(asdict, policy.model.hook_format.values()), key=lambda row: "" in row["when"])
    if not cache.read("cues"):
        cache.write("sieve", json.dumps(policy.trigger_sieve.to_data()))
        cache.write("cues", json.dumps([hooks, formats, policy.trigger_index.to_data()]))

    payload, message, context = Payload(data, hooks, formats), "", ""
    router = Router(policy, Workspace(root, home))
    try:
        if payload.is_start:
            from kmgrules._hosts.start import starting_context

            message, context = starting_context(
                router, payload.format["cap"], loads_memory=payload.format["loads_memory"]
            )
        elif payload.is_typed_prompt:
            from kmgrules._hosts.prompt import on_prompt

            message, context = on_prompt(payload, router)
    except (KmgrulesError, OSError) as error:
        faults.append(error)
    notices = _reported(faults, home) if faults else []
    if notices and not payload.can_carry("message"):
        context = "\n".join([context, *notices, policy.say("hook-unseen")])
    return payload.answer(printable("\n".join([message, *notices]).strip()), printable(context.strip()))


def _reported(faults: list[Exception], home: str) -> list[str]:
    from kmgrules._hosts.faults import report

    return [notice for fault in faults if (notice := report(fault, home))]


def _without_broken_layers(root: str, home: str) -> Compiled:
    from kmgrules._policy.loading import load

    own, project = layer_files(root, home)
    for layers in ((own, None), (own[:0], project)):
        with suppress(PolicyError):
            if any(layers):
                return load(*layers)._compiled
    return load([])._compiled
