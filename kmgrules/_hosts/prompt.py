"""The prompt event."""

import os

from kmgrules._conversation.consent import Channel
from kmgrules._conversation.desk import Desk
from kmgrules._errors import check_message
from kmgrules._hosts.payload import Payload
from kmgrules._transcripts.transcript import last_agent_turn
from kmgrules._transcripts.typed import typed_text
from kmgrules._workspace.site import Site

_PATIENCE = 5.0  # seconds; the host gives up after ten


def on_prompt(payload: Payload, site: Site) -> tuple[str, str]:
    model, say = site.policy.model, site.policy.say
    check_message(payload.prompt)
    if not (text := typed_text(payload.prompt, model.typed)):
        return "", ""
    previous = last_agent_turn(payload.text("transcript_path"), text, model.typed)
    is_shown = (
        payload.can_carry("message") and os.environ.get("CLAUDE_CODE_ENTRYPOINT") not in model.hooks.hiding_entrypoints
    )
    channel = Channel(
        previous, payload.delivery, is_shown, payload.can_carry("context") or payload.can_carry("message")
    )
    outcome = Desk(site, payload.conversation, _PATIENCE).overhear(text, channel)
    if not outcome.message:
        return "", ""
    # Some agents read their instruction files only at the start, so a new rule is repeated here.
    lines = [say("hook-outcome" if outcome.is_reply else "hook-offer", message=outcome.message)]
    lines += [say("hook-new-rule", text=saved) for saved in outcome.saved]
    return outcome.message, "\n".join(lines + [say("hook-unseen")] * (not is_shown))
