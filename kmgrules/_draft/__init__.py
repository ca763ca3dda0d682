"""From hits to what is offered: wording, referents and routing. Nothing here writes."""
