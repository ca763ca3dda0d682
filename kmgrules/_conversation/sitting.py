"""One turn under the lock: make offers, act on a reply, and collect what to say."""

import time
from collections.abc import Callable

from attrs import evolve, frozen

from kmgrules._conversation.dialogue import Do, Move, next_move
from kmgrules._conversation.offers import Offer, Offers, key_of, storable
from kmgrules._conversation.records import Status
from kmgrules._draft.draft import Draft
from kmgrules._draft.questions import Conflict, OnlyWhen
from kmgrules._draft.replies import Answer, read_reply
from kmgrules._draft.suggestion import Suggestion, labels, present, prompt_for
from kmgrules._draft.wording import situation
from kmgrules._errors import MAX_FILE_BYTES, KmgrulesError
from kmgrules._policy.choices import RULE_FAMILIES
from kmgrules._textfile import read_text
from kmgrules._vocabulary import Relation
from kmgrules._workspace.safe_text import inert, why_not_savable
from kmgrules._workspace.site import Site
from kmgrules._workspace.state import State

Moves = list[tuple[Offer, Move]]


@frozen
class Outcome:
    message: str = ""
    suggestions: tuple[Suggestion, ...] = ()  # those that await an answer, if they are being shown
    written: tuple[str, ...] = ()
    saved: tuple[str, ...] = ()  # the texts that are now in force
    is_reply: bool = False
    has_failed: bool = False


class Sitting:
    def __init__(self, name: str, site: Site, state: State, prompt: str) -> None:
        self._name, self._site, self._state, self._policy, self._prompt = name, site, state, site.policy, prompt
        self.offers = Offers(state, site)
        self.written: list[str] = []
        self._said: list[str] = []
        self._saved: list[str] = []
        self._has_failed = self._has_asked = False

    @property
    def waiting(self) -> list[Offer]:
        return self.offers.waiting_in(self._name)

    def say(self, message: str, **values: object) -> None:
        self._said.append(self._policy.say(message, **values))

    def offer(self, drafts: list[Draft]) -> None:
        """Start on a new message. What was waiting stays in review, and nothing is offered a second time."""
        repeated = {key_of(draft) for draft in drafts}
        for offer in self.waiting:
            offer.waiting_in = self._name if offer.key in repeated and offer.status is Status.OPEN else None
        for draft in drafts:
            if self._is_new(draft) and self._is_savable(draft):
                self.offers.by_key[key_of(draft)] = offer = Offer(key_of(draft), draft)
                self.ask(offer, draft)

    def _is_new(self, draft: Draft) -> bool:
        """A saved rule that has gone from its file, as after a change of branch, is new again."""
        known = self.offers.by_key.get(key_of(draft))
        if not known or known.status is not Status.SAVED or not known.draft.is_rule(self._policy):
            return not known
        path = self._site.workspace.path(known.draft.file or "")
        try:
            return not path.exists() or inert(known.draft.text) not in read_text(path, MAX_FILE_BYTES)
        except KmgrulesError:
            return False

    def moves(self, text: str, *, is_surely_a_reply: bool) -> Moves:
        addressed, answer = self._addressed(read_reply(text, self._policy) if self.waiting else None)
        moves = ((offer, next_move(offer.draft, text, answer, self._site, is_surely_a_reply)) for offer in addressed)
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
        return [offer for offer in waiting if offer.draft.target(self._policy).family in wanted] or waiting, answer

    def act(self, moves: Moves) -> bool:
        for offer, move in moves:
            offer.waiting_in, offer.prompt, offer.time = None, self._prompt, time.time()
            if move.do is Do.ASK:
                if self._is_savable(move.draft):
                    self.ask(offer, move.draft)
            elif move.do in (Do.DECLINE, Do.GIVE_UP):
                offer.status = Status.DECLINED
                self.say("declined" if move.do is Do.DECLINE else "nothing-to-capture")
            elif move.do is Do.NO_TRIGGER:
                self.say("no-trigger")
            else:
                try:
                    self._save(offer, move)
                except KmgrulesError as error:
                    # It stays answerable, so that the person can name another place.
                    self._has_failed, offer.waiting_in = True, self._name
                    self._said.append(str(error))
        return bool(moves)

    def _save(self, offer: Offer, move: Move) -> None:
        from kmgrules._conversation import saving  # with the Markdown parser, too slow for a hook that only offers

        planned = saving.plan(move.draft, move.do, self._site)
        if planned.conflicts:
            self._said += [*planned.notes, planned.describe()]
            self.ask(offer, evolve(move.draft, question=Conflict(saving.fingerprints(planned.conflicts))))
            return
        self.written += saving.carry_out(planned, self._state, offer.key)
        self._said += planned.notes
        self._site = self._site.fresh()  # later offers in this turn must see the files as they are now
        offer.status, offer.draft = Status.SAVED, evolve(planned.draft, question=None)
        if move.is_rerouted:
            self.say("rerouted", **labels(offer.draft, self._site))
        self._said.append(saving.confirmation(planned.draft, self._site))
        if move.do is not Do.SAVE_TRIGGER:
            self._saved.append(offer.draft.text)
            if offer.draft.is_rule(self._policy) and (phase := situation(offer.draft.text, self._policy)):
                self.ask(offer, evolve(offer.draft, question=OnlyWhen(phase)))

    def save_unasked(self, draft: Draft, show: Callable[[str], None]) -> str:
        """A duplicate is skipped, and a contradiction refused."""
        from kmgrules._conversation import saving

        planned = saving.plan(draft, Do.SAVE, self._site)
        self._state.notices += planned.notes
        show(planned.describe())
        if any(relation is Relation.OPPOSITE for relation, _ in planned.conflicts):
            raise KmgrulesError(self._policy.say("add-contradiction"))
        self.written += saving.carry_out(planned, self._state, key_of(draft))
        self.offers.by_key[key_of(draft)] = Offer(key_of(draft), storable(planned.draft, self._policy), Status.SAVED)
        return (
            self._policy.say("add-duplicate") if planned.conflicts else saving.confirmation(planned.draft, self._site)
        )

    def ask(self, offer: Offer, draft: Draft) -> None:
        offer.draft, offer.waiting_in = storable(draft, self._policy), self._name
        offer.prompt, offer.time = self._prompt, time.time()
        self._has_asked = True

    def _is_savable(self, draft: Draft) -> bool:
        if error := why_not_savable(draft.text, self._policy):
            self._has_failed = True
            self._said.append(str(error))
        return not error

    def outcome(self) -> Outcome:
        """Whenever one thing is asked, all that wait are listed, so that their numbers are the ones on screen."""
        shown = [offer.draft for offer in self.waiting if self._has_asked or self._said]
        prompts = [prompt_for(draft, self._site) for draft in shown]
        if len(prompts) > 1:
            prompts = [*(f"[{at}] {prompt}" for at, prompt in enumerate(prompts, 1)), self._policy.say("several")]
        notices, self._state.notices = self._state.notices, []
        message, suggestions = "\n".join([*notices, *self._said, *prompts]), (present(one, self._site) for one in shown)
        return Outcome(message, (*suggestions,), (*self.written,), (*self._saved,), has_failed=self._has_failed)
