"""The prompt event, and the stop event that ends the agent's reply to it."""

from kmgrules._conversation.consent import Channel
from kmgrules._conversation.desk import Desk
from kmgrules._errors import check_message
from kmgrules._hosts.payload import Payload
from kmgrules._transcripts.transcript import last_agent_turn
from kmgrules._transcripts.typed import typed_text
from kmgrules._workspace.site import Site

_PATIENCE = 2.0  # seconds


def on_prompt(payload: Payload, site: Site) -> tuple[str, str]:
    say, rules = site.policy.say, site.policy.model.typed
    check_message(payload.prompt)
    if not (text := typed_text(payload.prompt, rules)):
        return "", ""
    previous = last_agent_turn(payload.text("transcript_path"), text, rules)
    channel = Channel(previous, payload.delivery, payload.is_shown, payload.can_carry("context"))
    outcome = Desk(site, payload.conversation, _PATIENCE).overhear(text, channel)
    if not outcome.for_agent:
        return outcome.message, outcome.note
    # Some agents read their instruction files only at the start, so a new rule is repeated here.
    lines = [
        say(
            "hook-outcome" if outcome.is_reply else "hook-offer" if outcome.suggestions else "hook-told",
            message=outcome.for_agent,
        )
    ]
    lines += [say("hook-new-rule", text=saved) for saved in outcome.saved]
    return outcome.message, "\n".join([*lines, *[say("hook-unseen")] * (not payload.is_shown), outcome.note])


def on_stop(payload: Payload, site: Site) -> tuple[str, str]:
    """Never gives context, which would make some agents carry on."""
    reply = payload.last_message or last_agent_turn(payload.text("transcript_path"), "", site.policy.model.typed)
    desk = Desk(site, payload.conversation, _PATIENCE)
    return desk.hear_agent(reply, is_shown=payload.is_shown).message if reply else "", ""
