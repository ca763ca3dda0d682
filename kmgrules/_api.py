"""The functions that `kmgrules` exports. They check their arguments and join the pieces."""

import os
from collections.abc import Iterable, Sequence
from functools import cache

from kmgrules._decide.compare import Parsed, relate
from kmgrules._decide.message import Passage
from kmgrules._decide.pipeline import decide
from kmgrules._decide.result import SILENCE, Result
from kmgrules._decide.routing import Router
from kmgrules._errors import MAX_MESSAGE_BYTES, InputError, check_message
from kmgrules._matching.letters import pieces
from kmgrules._policy.policy import Compiled, Policy, triggers_of
from kmgrules._vocabulary import Relation
from kmgrules._workspace.platforms import PlatformDetection, detect
from kmgrules._workspace.workspace import StrPath, Workspace


def load_policy(*files: StrPath) -> Policy:
    """The built-in policy with these layers over it, in order. `"preset:strict"` and `"preset:eager"` are layers too.

    Raises `PolicyError`, which lists every mistake.
    """
    from kmgrules._policy.loading import load  # pyparsing and cattrs are slow to import, and a cached policy skips them

    return load([os.fspath(file) for file in files]) if files else _built_in()


@cache
def _built_in() -> Policy:
    from kmgrules._policy.loading import load

    return load([])


def compiled(policy: Policy | None) -> Compiled:
    return (policy or _built_in())._compiled


def evaluate(
    text: str,
    *,
    previous: str | Sequence[str] | None = None,
    cwd: StrPath | None = None,
    home: StrPath | None = None,
    policy: Policy | None = None,
    facts: Iterable[str] = (),
) -> Result:
    """Find the standing rules and capture requests in one message. Never writes.

    `previous` is the agent's last turn, or the earlier turns with the latest last. `facts` are the names from the
    policy's `[facts]` that are true. Raises `LimitError` for a message over 1 MiB.
    """
    rules = (policy or _built_in())._compiled
    if not isinstance(text, str) or len(text) > MAX_MESSAGE_BYTES // 4:
        check_message(text)
    true_facts = known_facts(facts, rules) if facts else _NO_FACTS
    own_pieces = pieces(text)
    options = rules.trigger_index.candidates(own_pieces)
    if not options or not (options := rules.trigger_sieve.passing(options, text, own_pieces)):
        return SILENCE

    def shortlist(passage: Passage) -> list[str]:
        here = passage.pieces
        if len(here) == len(own_pieces):
            return triggers_of(options)
        likely = [option for option in rules.trigger_index.candidates(here) if option in options]
        return likely and triggers_of(rules.trigger_sieve.passing(likely, passage.text, here))

    return decide(text, turns_of(previous), Router(rules, Workspace(cwd, home)), true_facts, shortlist)


def detect_platform(cwd: StrPath | None = None, *, policy: Policy | None = None) -> PlatformDetection:
    """Which coding agents the project around `cwd` is set up for."""
    return detect(compiled(policy), Workspace(cwd))


def compare(new: str, existing: str, *, policy: Policy | None = None) -> Relation:
    """`same` if obeying `existing` already satisfies `new`, `opposite` if they clash, and `different` in any doubt."""
    for text in (new, existing):
        check_message(text)
    return relate(Parsed(new, compiled(policy)), Parsed(existing, compiled(policy)))


_NO_FACTS = frozenset[str]()


def turns_of(previous: str | Sequence[str] | None) -> list[str]:
    turns = [previous] if isinstance(previous, str) else list(previous or ())
    if not all(isinstance(turn, str) for turn in turns):
        raise InputError("`previous` must be a str or a list of them")
    # Only the end of a turn matters, so a huge one is cut and not refused.
    return [turn[-MAX_MESSAGE_BYTES:] for turn in turns if turn.strip()]


def known_facts(facts: Iterable[str], rules: Compiled) -> frozenset[str]:
    names = frozenset([facts] if isinstance(facts, str) else facts)
    if unknown := sorted(map(str, names - rules.model.facts.keys())):
        raise InputError(f'there is no fact named "{unknown[0]}"; the policy declares {", ".join(rules.model.facts)}')
    return names
