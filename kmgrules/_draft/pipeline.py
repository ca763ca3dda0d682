"""From a message to its drafts."""

from collections.abc import Sequence

from kmgrules._detect.detector import Detector
from kmgrules._detect.evaluator import Detected, detect
from kmgrules._draft.draft import Draft
from kmgrules._draft.drafting import Drafter
from kmgrules._workspace.site import Site


def read(
    text: str, turns: Sequence[str], site: Site, facts: frozenset[str] = frozenset(), options: list[int] | None = None
) -> tuple[Detected | None, list[Draft]]:
    """`options` are those that pass the policy's sieve, if the caller has already asked it."""
    if not (options := options or site.policy.derived(Detector).sieve.passing(text)):
        return None, []
    detected = detect(text, turns[-1] if turns else "", facts | site.facts, site.policy, options)
    firing = [hit for hit in detected.hits if hit.fires]
    return detected, Drafter(detected.message, turns, site).drafts(firing) if firing else []
