"""One turn of a conversation, under the lock: make offers, act on a reply, and collect what to say."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from attrs import evolve

from kmgrules._capture.dialogue import Do, Move, next_move
from kmgrules._capture.offers import Offer, Offers, Status, key_of, storable
from kmgrules._decide.draft import Draft
from kmgrules._decide.replies import Answer, read_reply
from kmgrules._decide.routing import RULE_FAMILIES, Router
from kmgrules._decide.suggestion import Suggestion, labels, present, question_text
from kmgrules._decide.wording import situation
from kmgrules._errors import MAX_FILE_BYTES, KmgrulesError
from kmgrules._policy.schema import Family, Question
from kmgrules._textfile import read_text
from kmgrules._vocabulary import Kind
from kmgrules._workspace.safe_text import inert, why_not_savable
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace

# After these the suggestion has been seen and approved, so only the question is shown.
_FOLLOW_UPS = (Question.WHEN, Question.CONFLICT, Question.PLATFORM_FILE)


class Desk:
    def __init__(self, name: str, router: Router, state: State) -> None:
        self.name, self.router, self._state, self._policy = name, router, state, router.policy
        self.offers = Offers(state, router.workspace)
        self.prompt = ""  # a key of the message in hand
        self.said: list[str] = []
        self.written: list[str] = []
        self.saved: list[Draft] = []
        self.has_failed = False
        self._has_asked = False

    @classmethod
    @contextmanager
    def opened(cls, name: str, router: Router, state: State) -> Iterator["Desk"]:
        with state.locked():
            desk = cls(name, router, state)
            yield desk
            try:
                desk.offers.save(name)
            except KmgrulesError:
                if not desk.written:  # a write that has landed must still be confirmed
                    raise

    @property
    def waiting(self) -> list[Offer]:
        return self.offers.waiting_in(self.name)

    @property
    def expects_free_text(self) -> bool:
        return any(offer.draft.question in (Question.COMPLETE, Question.REFERENT) for offer in self.waiting)

    def offer(self, drafts: list[Draft]) -> None:
        """Start on a new message. What was waiting stays in review, and nothing is offered a second time."""
        repeated = {key_of(draft) for draft in drafts}
        for offer in self.waiting:
            offer.waiting_in = self.name if offer.key in repeated and offer.status is Status.OPEN else None
        for draft in drafts:
            if draft.kind is not Kind.DOC_UPDATE and self._is_new(draft) and self._is_savable(draft):
                self.offers.by_key[key_of(draft)] = offer = Offer(key_of(draft), draft)
                self.ask(offer, draft)

    def _is_new(self, draft: Draft) -> bool:
        """A saved rule that has gone from its file, as after a change of branch, is new again."""
        known = self.offers.by_key.get(key_of(draft))
        if not known or known.status is not Status.SAVED or self._family(known) not in RULE_FAMILIES:
            return not known
        path = self.router.workspace.path(known.draft.file or "")
        try:
            return not path.exists() or inert(known.draft.text) not in read_text(path, MAX_FILE_BYTES)
        except KmgrulesError:
            return False

    def reply(self, text: str, *, is_surely_a_reply: bool) -> bool:
        """Act on the text if it answers anything that is waiting."""
        moves = self.moves(text, is_surely_a_reply=is_surely_a_reply)
        for offer, move in moves:
            self.act(offer, move)
        return bool(moves)

    def reply_or_ask_again(self, text: str) -> None:
        """Take text that is known to be an answer."""
        if not self.reply(text, is_surely_a_reply=True) and self.waiting:
            self.said.append(self._policy.say("not-understood"))

    def moves(self, text: str, *, is_surely_a_reply: bool) -> list[tuple[Offer, Move]]:
        answer = read_reply(text, self._policy) if self.waiting else None
        addressed, answer = self._addressed(answer)
        moves = (
            (offer, next_move(offer.draft, text, answer, self.router, is_surely_a_reply=is_surely_a_reply))
            for offer in addressed
        )
        return [(offer, move) for offer, move in moves if move]

    def _addressed(self, answer: Answer | None) -> tuple[list[Offer], Answer | None]:
        """With several waiting, "2 no" picks one by number, and "lesson" picks the one that is a lesson."""
        waiting = self.waiting
        if not answer:
            return waiting, answer
        if answer.option is not None and (answer.action or answer.names_destination):
            numbered = [offer for number, offer in enumerate(waiting, 1) if number == answer.option]
            return numbered, evolve(answer, option=None)
        wanted = RULE_FAMILIES if answer.family in RULE_FAMILIES else (answer.family,)
        return [offer for offer in waiting if self._family(offer) in wanted] or waiting, answer

    def _family(self, offer: Offer) -> Family:
        return self.router.target(offer.draft).family

    def act(self, offer: Offer, move: Move) -> None:
        offer.waiting_in, offer.prompt, offer.time = None, self.prompt, time.time()
        if move.do is Do.ASK:
            if self._is_savable(move.draft):
                self.ask(offer, move.draft)
        elif move.do in (Do.DECLINE, Do.GIVE_UP):
            offer.status = Status.DECLINED
            self.said.append(self._policy.say("declined" if move.do is Do.DECLINE else "nothing-to-capture"))
        elif move.do is Do.NO_TRIGGER:
            self.said.append(self._policy.say("no-trigger"))
        else:
            try:
                self._save(offer, move)
            except KmgrulesError as error:
                # It stays answerable, so that the person can name another place.
                self.has_failed, offer.waiting_in = True, self.name
                self.said.append(str(error))

    def _save(self, offer: Offer, move: Move) -> None:
        from kmgrules._capture import filing, saving  # with the Markdown parser, too slow for a hook that only offers

        policy = self._policy
        planned = saving.plan(move.draft, move.do, self.router)
        if planned.conflicts:
            self.said += [*planned.notes, *(filing.describe(conflict, policy) for conflict in planned.conflicts)]
            self.ask(
                offer, evolve(move.draft, question=Question.CONFLICT, options=filing.fingerprints(planned.conflicts))
            )
            return
        self.written += saving.carry_out(planned, self._state, offer.key)
        self.said += planned.notes
        # Later offers in this turn must see the files as they are now.
        self.router = Router(policy, Workspace(self.router.workspace.root, self.router.workspace.home))
        offer.status, offer.draft = Status.SAVED, evolve(planned.draft, question=None, options=())
        if move.do is Do.SAVE_TRIGGER:
            self.said.append(
                f"{policy.say('saved-trigger', situation=move.draft.options[0])} {policy.say('how-to-undo')}"
            )
            return
        self.saved.append(offer.draft)
        self.said += [policy.say("rerouted", **labels(offer.draft, self.router))] * move.is_rerouted
        self.said.append(saving.confirmation(offer.draft, self.router))
        if self._family(offer) in RULE_FAMILIES and (phase := situation(offer.draft.text, policy)):
            self.ask(offer, evolve(offer.draft, question=Question.WHEN, options=(phase,)))

    def ask(self, offer: Offer, draft: Draft) -> None:
        offer.draft, offer.waiting_in = storable(draft, self._policy), self.name
        offer.prompt, offer.time = self.prompt, time.time()
        self._has_asked = True

    def _is_savable(self, draft: Draft) -> bool:
        if error := why_not_savable(draft.text, self._policy):
            self.has_failed = True
            self.said.append(str(error))
        return not error

    def suggestions(self) -> tuple[Suggestion, ...]:
        return tuple(present(offer.draft, self.router) for offer in self._shown())

    def _shown(self) -> list[Offer]:
        """Whenever one thing is asked, all that wait are listed, so that their numbers are the ones on screen."""
        return self.waiting if self._has_asked or self.said else []

    def message(self) -> str:
        prompts = [self.prompt_for(offer.draft) for offer in self._shown()]
        if len(prompts) > 1:
            prompts = [f"[{number}] {prompt}" for number, prompt in enumerate(prompts, 1)] + [
                self._policy.say("several")
            ]
        return "\n".join([*self._state.notices, *self.said, *prompts])

    def prompt_for(self, draft: Draft) -> str:
        question = question_text(draft, self.router) if draft.question in _FOLLOW_UPS else None
        return question or present(draft, self.router).render()
