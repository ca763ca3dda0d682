"""Find what "that" means in "remember that": in the message itself, or else in the turns before it."""

from collections.abc import Sequence

from kmgrules._detect.message import Message, Passage
from kmgrules._draft.routing import Signals
from kmgrules._policy.policy import Compiled

_MOST_OPTIONS = 3
_SHORT_TURN = 3  # sentences: a problem, its cause and its fix
_SHORT_TEXT = 400
_RECENT_SENTENCES = 12
_RECENT_TURNS = 5


def referents(nearby: list[Passage], turns: Sequence[str], policy: Compiled, facts: frozenset[str]) -> list[str]:
    """One text if the referent is clear, several if the person has to choose, and none if there is nothing."""
    own = _statements(nearby, policy)
    if by_type := _by_type(own, policy, facts):
        return _choose(own, by_type)
    earlier = (_statements(Message(turn, policy).passages, policy) for turn in reversed(turns[-_RECENT_TURNS:]))
    said = next(filter(None, earlier), [])
    options = [*_choose(said, _by_type(said, policy, facts)), *own[-1:]] if said else own
    return options[-_MOST_OPTIONS:]


def _statements(passages: list[Passage], policy: Compiled) -> list[str]:
    return [
        passage.text.lstrip("#>* ")
        for passage in passages[-_RECENT_SENTENCES:]
        if len(passage.pieces) >= policy.model.wording.minimum_words
        and passage.clauses
        and not passage.introduces
        and not passage.clauses[0].sentence.is_question
        and not policy.occurs(policy.model.wording.no_referent, passage.text)
    ]


def _by_type(sentences: list[str], policy: Compiled, facts: frozenset[str]) -> dict[str, list[str]]:
    by_type: dict[str, list[str]] = {}
    for sentence in sentences:
        name, route = Signals(sentence, policy, facts).pick(policy.model.capture_route)
        if route.when:
            by_type.setdefault(name, []).append(sentence)
    return by_type


def _choose(sentences: list[str], by_type: dict[str, list[str]]) -> list[str]:
    if len(by_type) > 1:
        latest = {same_type[-1] for same_type in by_type.values()}
        return [sentence for sentence in sentences if sentence in latest][-_MOST_OPTIONS:]
    if by_type and len(sentences) <= _SHORT_TURN and sum(map(len, sentences)) <= _SHORT_TEXT:
        return [" ".join(sentences)]
    return next(iter(by_type.values()), sentences)[-_MOST_OPTIONS:]
