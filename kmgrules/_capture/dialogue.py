"""What a reply means for one draft, given the question that is open. Nothing here writes."""

from enum import Enum, auto
from typing import NamedTuple

from attrs import evolve

from kmgrules._decide import wording
from kmgrules._decide.draft import Draft
from kmgrules._decide.drafting import with_referent
from kmgrules._decide.replies import Answer
from kmgrules._decide.routing import Router
from kmgrules._matching.letters import pieces
from kmgrules._policy.schema import Action, Question
from kmgrules._vocabulary import Scope

_LONGEST_CHOICE = 10  # words in a reply that picks an option, or names a situation, in the person's own words
_NEED_AN_ANSWER = (Question.PLATFORM, Question.PLATFORM_FILE, Question.SUBFILE)


class Do(Enum):
    ASK = auto()
    SAVE = auto()
    SAVE_BESIDE = auto()
    SAVE_INSTEAD = auto()
    SAVE_TRIGGER = auto()
    NO_TRIGGER = auto()
    DECLINE = auto()
    GIVE_UP = auto()


class Move(NamedTuple):
    do: Do
    draft: Draft
    is_rerouted: bool = False


def next_move(
    draft: Draft, text: str, answer: Answer | None, router: Router, *, is_surely_a_reply: bool
) -> Move | None:
    """None if the text is no reply to this draft. Free text counts only if it is surely meant as one."""
    action = answer.action if answer else None
    if draft.question is Question.WHEN:
        return _on_when(draft, text, action, router, is_surely_a_reply)
    if action is Action.DECLINE:
        return Move(Do.DECLINE, draft)
    if draft.question is Question.CONFLICT and action in (Action.KEEP_BOTH, Action.REPLACE):
        return Move(Do.SAVE_BESIDE if action is Action.KEEP_BOTH else Do.SAVE_INSTEAD, draft)
    if draft.question is Question.COMPLETE:
        if answer or not is_surely_a_reply:
            return Move(Do.ASK, draft) if answer else None
        completed = evolve(draft, quote=text, text=wording.preview(text, router.policy), question=None)
        return Move(Do.ASK, router.route(completed))
    if draft.question is Question.REFERENT:
        return _on_referent(draft, text, answer, router, is_surely_a_reply)
    if draft.question in _NEED_AN_ANSWER and (chosen := _chosen(draft, text, answer, router)):
        if draft.question is Question.SUBFILE:
            return Move(Do.SAVE, evolve(draft, file=chosen, question=None, options=()))
        return Move(Do.SAVE, router.place(evolve(draft, platform=chosen), Scope.PLATFORM_SPECIFIC))
    if answer and answer.names_destination:
        moved = router.retarget(draft, answer)
        return Move(Do.ASK if moved.question in _NEED_AN_ANSWER else Do.SAVE, moved, moved.file != draft.file)
    if action in (Action.ACCEPT, Action.KEEP_BOTH):  # "both" accepts two suggestions
        return Move(Do.SAVE if draft.file and draft.question is not Question.CONFLICT else Do.ASK, draft)
    return None


def _on_when(draft: Draft, text: str, action: Action | None, router: Router, is_surely_a_reply: bool) -> Move | None:
    if action in (Action.ALWAYS, Action.DECLINE):
        return Move(Do.NO_TRIGGER, draft)
    if action is Action.ACCEPT:
        return Move(Do.SAVE_TRIGGER, draft)
    policy = router.policy
    restricted = wording.situation(text, policy, policy.model.wording.restricts)
    situation = restricted or wording.situation(text, policy)
    is_only_that = situation and len(pieces(text)) <= min(len(pieces(situation)) + 2, _LONGEST_CHOICE)
    # "After that, run the tests" is an order to the agent, and names a phase too.
    is_on_topic = restricted or set() < policy.stemmer.stems(situation) <= policy.stemmer.stems(draft.text)
    if is_only_that and (is_surely_a_reply or is_on_topic):
        return Move(Do.SAVE_TRIGGER, evolve(draft, options=(situation,)))
    return None


def _on_referent(
    draft: Draft, text: str, answer: Answer | None, router: Router, is_surely_a_reply: bool
) -> Move | None:
    is_statement = not answer and len(pieces(text)) >= router.policy.model.wording.minimum_words
    referent = _chosen(draft, text, answer, router) or (text if is_statement and is_surely_a_reply else "")
    if referent:
        return Move(Do.ASK, with_referent(draft, referent, router))
    if not answer and not is_surely_a_reply:
        return None
    if not draft.options:
        return Move(Do.GIVE_UP, draft)
    # One clarifying question only: after it, the latest statement is shown and its type is asked.
    latest = wording.as_sentence(draft.options[-1], router.policy)
    return Move(Do.ASK, evolve(draft, text=latest, question=Question.TYPE, options=()))


def _chosen(draft: Draft, text: str, answer: Answer | None, router: Router) -> str:
    """An option picked by its number, or by words that fit it and no other."""
    options = draft.options
    if answer and answer.option is not None:
        is_listed = options and (answer.option == -1 or 1 <= answer.option <= len(options))
        return options[answer.option - (answer.option > 0)] if is_listed else ""
    if draft.question is not Question.REFERENT and draft.question is not Question.SUBFILE:
        return ""
    stems = router.policy.stemmer.stems
    names = {
        option: stems(option if draft.question is Question.REFERENT else option.rpartition("/")[2])
        for option in options
    }
    said = stems(text) - stems(" ".join(router.policy.model.wording.pointing_words))
    fitting = [option for option, own in names.items() if said and said <= own]
    fitting = [option for option in fitting if names[option] == said] or fitting
    return fitting[0] if len(fitting) == 1 and len(pieces(text)) <= _LONGEST_CHOICE else ""
