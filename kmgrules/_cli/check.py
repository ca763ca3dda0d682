"""`kmgrules check`"""

from typing import Annotated

from typer import Argument, Option

from kmgrules._api import evaluate
from kmgrules._cli.terminal import policy_here, say, say_json, text_argument, warn
from kmgrules._workspace.safe_text import holds_secret


def check(
    text: Annotated[str, Argument(help="The message, or - for standard input.")] = "-",
    previous: Annotated[str | None, Option(help="The agent's turn before the message.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show the rules behind the result.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what a message would be offered as. Writes nothing."""
    message, policy = text_argument(text), policy_here()
    result = evaluate(message, previous=previous, policy=policy)
    if any(holds_secret(one.rule_preview, policy._compiled) for one in result.suggestions):
        warn("This looks like it holds a secret, so it would be refused.")
    if as_json:
        suggestions = [
            {
                "kind": one.kind,
                **one.payload(),
                "shortcuts": one.shortcuts,
                "question": one.question,
                "warnings": one.warnings,
                "rendered": one.render(),
            }
            for one in result.suggestions
        ]
        say_json({"suggestions": suggestions} | ({"explanation": result.explain()} if explain else {}))
        return
    blocks = [one.render() for one in result.suggestions] + ([result.explain()] if explain else [])
    say("\n\n".join(blocks) or "No suggestion. --explain says why.")
