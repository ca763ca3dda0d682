"""From a message to a result: mask and split, match and judge, draft and route, present."""

from collections.abc import Callable, Iterable, Sequence

from kmgrules._decide.drafting import Drafter
from kmgrules._decide.evaluator import Evaluator
from kmgrules._decide.message import Message, Passage
from kmgrules._decide.result import SILENCE, Result, conclude
from kmgrules._decide.routing import Router
from kmgrules._decide.suggestion import present
from kmgrules._policy.policy import triggers_of


def decide(
    text: str,
    turns: Sequence[str],
    router: Router,
    facts: frozenset[str] = frozenset(),
    shortlist: Callable[[Passage], Iterable[str]] | None = None,
) -> Result:
    """The default shortlist uses the index alone: a finer one takes longer to build than one message can repay."""
    message, index = Message(text, router.policy), router.policy.trigger_index
    evaluator = Evaluator(message, turns[-1] if turns else "", facts, router.workspace)
    hits = evaluator.hits(shortlist or (lambda passage: triggers_of(index.candidates(passage.pieces))))
    if firing := [hit for hit in hits if hit.fires]:
        drafts = Drafter(message, turns, router).drafts(firing)
        return conclude(message, hits, [present(draft, router) for draft in drafts])
    return conclude(message, hits, ()) if hits or message.masked else SILENCE
