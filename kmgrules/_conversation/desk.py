"""Take what happened, and return what to show. The hook, MCP, the commands and the library all come through here."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from attrs import evolve

from kmgrules._conversation import consent
from kmgrules._conversation.consent import Channel
from kmgrules._conversation.offers import Offer, Offers, key_of
from kmgrules._conversation.records import Status
from kmgrules._conversation.sitting import Outcome, Sitting
from kmgrules._draft.draft import Draft
from kmgrules._draft.pipeline import read
from kmgrules._draft.questions import COMPLETE, OnlyWhen, WhichReferent
from kmgrules._errors import KmgrulesError, check_message
from kmgrules._places import short_key, waiting_mark
from kmgrules._vocabulary import Kind
from kmgrules._workspace.site import Site
from kmgrules._workspace.state import PATIENCE, State


class Desk:
    """One conversation. The lock is held within each call, and never between two."""

    def __init__(self, site: Site, name: str = "", patience: float = PATIENCE) -> None:
        self.site, self._name, self._state = site, name, State(site, patience)

    def take_notices(self) -> list[str]:
        """What has been repaired or set aside, and not yet said."""
        notices, self._state.notices = self._state.notices, []
        return notices

    @contextmanager
    def _sitting(self, prompt: str = "") -> Iterator[Sitting]:
        with self._state.locked():
            sitting = Sitting(self._name, self.site.fresh(), self._state, prompt)
            yield sitting
            try:
                sitting.offers.save(self._name)
            except KmgrulesError:
                if not sitting.written:  # a write that has landed must still be confirmed
                    raise

    def _drafts(self, text: str, turns: Sequence[str], facts: frozenset[str] = frozenset()) -> list[Draft]:
        check_message(text)
        return [draft for draft in read(text, turns, self.site, facts)[1] if draft.kind is not Kind.DOC_UPDATE]

    def notice(self, text: str, turns: Sequence[str]) -> Outcome:
        """A message that is known not to be a reply."""
        with self._sitting() as sitting:
            sitting.offer(self._drafts(text, turns))
            return sitting.outcome()

    def reply(self, text: str) -> Outcome:
        """Text that is known to be an answer."""
        check_message(text)
        with self._sitting() as sitting:
            if not sitting.act(sitting.moves(text, is_surely_a_reply=True)) and sitting.waiting:
                sitting.say("not-understood")
            return sitting.outcome()

    def hear(self, text: str, turns: Sequence[str], facts: frozenset[str]) -> Outcome:
        """Whatever the person typed to kmgrules next."""
        drafts = self._drafts(text, turns, facts)
        with self._sitting() as sitting:
            asked = [offer.draft.question for offer in sitting.waiting]
            wants_words = any(question == COMPLETE or isinstance(question, WhichReferent) for question in asked)
            if not sitting.act(sitting.moves(text, is_surely_a_reply=wants_words)):
                sitting.offer(drafts)
            return sitting.outcome()

    def overhear(self, text: str, channel: Channel) -> Outcome:
        """A prompt that the person typed to their agent, which may or may not be meant for kmgrules."""
        workspace, say = self.site.workspace, self.site.policy.say
        drafts = self._drafts(text, [channel.previous] * bool(channel.previous))
        drafts = [one for one in drafts if not one.unasked or any(other.kind is Kind.RULE for other in drafts)]
        if not drafts and not os.path.exists(waiting_mark(str(workspace.root), str(workspace.home), self._name)):
            return Outcome()
        with self._sitting(prompt := f"{short_key(self._name)} {short_key(text)} {channel.delivery}") as sitting:
            if consent.is_second_delivery(prompt, sitting.offers.by_key.values()):
                return Outcome()
            moves = sitting.moves(text, is_surely_a_reply=False)
            unsure = [offer for offer, move in moves if not consent.counts(text, offer.draft, move, channel, self.site)]
            if any(not isinstance(offer.draft.question, OnlyWhen) for offer in unsure):
                return Outcome(say("hook-unsure", reply=text))
            if unsure or not sitting.act(moves):
                sitting.offer(drafts)
            outcome = evolve(sitting.outcome(), is_reply=bool(moves))
            if not channel.reaches_anyone:
                sitting.offer([])  # no prompt can answer it, so it goes straight to review
            waiting = [offer.draft for offer in sitting.waiting if outcome.message]
        if not moves and any(draft.file for draft in waiting):
            return evolve(outcome, message=f"{outcome.message}\n{say('hook-how-to-reply')}")
        if any(draft.question == COMPLETE for draft in waiting):
            return evolve(outcome, message=f"{outcome.message}\n{say('hook-how-to-complete')}")
        return outcome

    def ask(self, draft: Draft, key: str = "") -> Outcome:
        """Open an offer whatever became of it before. `key` is that of a stored one."""
        with self._sitting() as sitting:
            key = key or key_of(draft)
            sitting.ask(sitting.offers.by_key.setdefault(key, Offer(key, draft)), draft)
            return sitting.outcome()

    def leave(self) -> bool:
        """Stop waiting for an answer. True if that leaves something for review."""
        with self._sitting() as sitting:
            left = sitting.waiting
            sitting.offer([])
        return any(offer.status is Status.OPEN for offer in left)

    def save(self, draft: Draft, show: Callable[[str], None]) -> str:
        """With consent given beforehand. `show` gets the change before it is made."""
        with self._sitting() as sitting:
            return sitting.save_unasked(draft, show)

    def queue(self, drafts: Iterable[Draft]) -> int:
        """For review. Returns how many of them wait there: one that was declined stays declined."""
        with self._sitting() as sitting:
            queued = [sitting.offers.by_key.setdefault(key_of(draft), Offer(key_of(draft), draft)) for draft in drafts]
        return sum(offer.status is Status.OPEN for offer in queued)

    def stored(self, *, declined: bool) -> dict[str, Draft]:
        """The unanswered offers, or the declined ones, by their keys."""
        with self._state.locked():
            offers = Offers(self._state, self.site).by_key.values()
        return {one.key: one.draft for one in offers if one.status is (Status.DECLINED if declined else Status.OPEN)}

    def undo(self, is_approved: Callable[[str], bool]) -> str:
        from kmgrules._workspace.journal import Journal  # with the Markdown parser, too slow for a hook
        from kmgrules._workspace.reversal import reverse

        journal, say = Journal(self._state), self.site.policy.say
        with self._state.locked():
            record = journal.last()
        if record is None:
            raise KmgrulesError("\n".join([*self.take_notices(), say("undo-nothing")]))
        if not is_approved(record.summary):
            return say("undo-declined")
        with self._sitting() as sitting:
            if journal.last() != record:
                raise KmgrulesError(say("undo-overtaken"))
            report, earlier = reverse(record, journal, self.site), journal.last()
            if offer := sitting.offers.by_key.get(record.offer):
                is_still_saved = earlier and earlier.offer == record.offer  # only its trigger entry went
                offer.status = offer.status if is_still_saved else Status.DECLINED
                offer.draft, offer.waiting_in = evolve(offer.draft, question=None), None
        return "\n".join([*self.take_notices(), say("undone", summary=record.summary), *report])
