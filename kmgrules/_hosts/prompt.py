"""A typed prompt in a hook: act on it if it is a reply, or else look for something to offer."""

import os
import time

from kmgrules._capture.desk import Desk
from kmgrules._capture.dialogue import Do, Move
from kmgrules._capture.offers import Offer
from kmgrules._decide.draft import Draft
from kmgrules._decide.pipeline import decide
from kmgrules._decide.replies import read_reply
from kmgrules._decide.routing import Router
from kmgrules._errors import check_message
from kmgrules._hosts.payload import Payload
from kmgrules._hosts.transcripts import last_agent_turn
from kmgrules._hosts.typed import typed_text
from kmgrules._matching.letters import pieces
from kmgrules._places import short_key, waiting_mark
from kmgrules._policy.schema import Question
from kmgrules._vocabulary import Kind
from kmgrules._workspace.state import State

_PATIENCE = 5.0  # seconds; the host gives up after ten
_SAME_DELIVERY = 3.0  # seconds within which the same text, with no id, is taken for the same prompt


def on_prompt(payload: Payload, router: Router) -> tuple[str, str]:
    """The message for the person, and the context for the model."""
    policy, workspace = router.policy, router.workspace
    check_message(payload.prompt)
    text = typed_text(payload.prompt, policy.model.typed)
    if not text:
        return "", ""
    previous = last_agent_turn(payload.text("transcript_path"), text, policy.model.typed)
    drafts = _worth_offering([one._draft for one in decide(text, [previous] * bool(previous), router).suggestions])
    if not drafts and not os.path.exists(waiting_mark(str(workspace.root), str(workspace.home), payload.conversation)):
        return "", ""
    with Desk.opened(payload.conversation, router, State(workspace, _PATIENCE)) as desk:
        desk.prompt = f"{short_key(payload.conversation)} {short_key(text)} {payload.delivery}"
        if _is_second_delivery(desk):
            return "", ""
        moves = desk.moves(text, is_surely_a_reply=False)
        doubtful = [offer for offer, move in moves if not _counts(text, offer, move, previous, payload, desk)]
        if not moves or (doubtful and all(offer.draft.question is Question.WHEN for offer in doubtful)):
            desk.offer(drafts)
        elif doubtful:
            notice = policy.say("hook-unsure", reply=text)
            return notice, _context("hook-offer", notice, payload, desk)
        else:
            for offer, move in moves:
                desk.act(offer, move)
        message = desk.message()
        if not payload.can_carry("context") and not payload.can_carry("message"):
            desk.offer([])  # nobody will see it, so no prompt can answer it: it goes straight to review
        elif not moves and message and any(offer.draft.file for offer in desk.waiting):
            message += f"\n{policy.say('hook-how-to-reply')}"
        elif message and any(offer.draft.question is Question.COMPLETE for offer in desk.waiting):
            message += f"\n{policy.say('hook-how-to-complete')}"
        return message, message and _context("hook-outcome" if moves else "hook-offer", message, payload, desk)


def _worth_offering(drafts: list[Draft]) -> list[Draft]:
    has_rule = any(draft.kind is Kind.RULE for draft in drafts)
    return [draft for draft in drafts if draft.kind is not Kind.DOC_UPDATE and (has_rule or not draft.unasked)]


def _is_second_delivery(desk: Desk) -> bool:
    """Several hosts run the hooks of two settings files, and each copy may be given its own form of the payload."""
    conversation, text, delivery = desk.prompt.split(" ", 2)
    own = (offer for offer in desk.offers.by_key.values() if offer.prompt.startswith(f"{conversation} "))
    if not (latest := max(own, key=lambda offer: offer.time, default=None)):
        return False
    _, last_text, last_delivery = latest.prompt.split(" ", 2)
    is_same = last_delivery == delivery if last_delivery and delivery else time.time() - latest.time < _SAME_DELIVERY
    return last_text == text and is_same


def _is_shown_by_host(payload: Payload, desk: Desk) -> bool:
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
    return payload.can_carry("message") and entrypoint not in desk.router.policy.model.hooks.hiding_entrypoints


def _counts(text: str, offer: Offer, move: Move, previous: str, payload: Payload, desk: Desk) -> bool:
    """Whether a reply is surely meant for us and not for the agent. It only matters if the reply would write."""
    policy = desk.router.policy
    answer = read_reply(text, policy)
    is_named = text.lower().strip(".!") in policy.model.layout.shortcuts + policy.model.layout.capture_shortcuts
    is_asked_for = offer.draft.question not in (None, Question.SCOPE, Question.SOFT_PLATFORM)
    if move.do in (Do.ASK, Do.DECLINE, Do.GIVE_UP, Do.NO_TRIGGER):
        return True
    if not (answer and answer.is_bare) and (is_named or is_asked_for or policy.occurs(policy.model.hooks.for_us, text)):
        return True
    ours = {tuple(pieces(line)) for line in policy.reader.split(desk.prompt_for(offer.draft))}
    said = {line: tuple(pieces(line)) for line in policy.reader.split(previous)}
    others = [line for line, words in said.items() if words not in ours]
    was_relayed = len(others) < len(said) and b" ".join(pieces(offer.draft.text)) in b" ".join(pieces(previous))
    marks = policy.model.language.question_marks
    asks = any(set(marks) & set(line) or policy.occurs(policy.model.hooks.agent_asks, line) for line in others)
    return bool(previous) and not asks and (was_relayed or _is_shown_by_host(payload, desk))


def _context(template: str, message: str, payload: Payload, desk: Desk) -> str:
    policy = desk.router.policy
    # Some agents read their instruction files only at the start, so a new rule is repeated here.
    lines = [
        policy.say(template, message=message),
        *(policy.say("hook-new-rule", text=draft.text) for draft in desk.saved),
    ]
    return "\n".join(lines + [policy.say("hook-unseen")] * (not _is_shown_by_host(payload, desk)))
