"""`kmgrules policy check|show|score|diff`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from kmgrules._api import load_policy
from kmgrules._cli.terminal import say, say_json, warn, with_progress
from kmgrules._decide.result import Result
from kmgrules._policy.cache import layer_files
from kmgrules._policy.policy import Policy
from kmgrules._tuning import corpus, examples
from kmgrules._workspace.workspace import Workspace

app = Typer(help="Check, show and tune the policy.", no_args_is_help=True, rich_markup_mode=None)

_LAYERS_HELP = "Layers over the built-in policy. By default, your own and this project's."
Layers = Annotated[list[str] | None, Argument(help=_LAYERS_HELP, show_default=False)]
Corpus = Annotated[Path, Argument(help="JSON Lines with text, and optionally label, previous and weight.")]
_BUILT_IN = "builtin"
_EXCERPT = 200


def _files(layers: list[str] | None) -> tuple[list[str], str | None]:
    workspace = Workspace()
    if layers:
        return [layer for layer in layers if layer != _BUILT_IN], None
    return layer_files(str(workspace.root), str(workspace.home))


def _load(layers: list[str] | None) -> Policy:
    from kmgrules._policy.loading import load

    return load(*_files(layers))


@app.command()
def check(layers: Layers = None) -> None:
    """Run every rule's examples, and flag unused and unreachable rules."""
    failures = examples.check(_load(layers)._compiled)
    for failure in failures:
        warn(failure)
    if failures:
        raise Exit(1)
    say("The policy is sound: every example passes, and every rule is in use.")


@app.command()
def show(layers: Layers = None) -> None:
    """Print the merged policy as TOML. Loaded as a layer, it gives the same policy."""
    from kmgrules._policy.loading import export

    sys.stdout.write(export(*_files(layers)))


@app.command()
def score(
    file: Corpus,
    layers: Annotated[list[str] | None, Option("--policy", help=_LAYERS_HELP)] = None,
    misses: Annotated[bool, Option("--misses", help="List the missed rules and the false alarms.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure precision and recall on labelled messages."""
    total = corpus.score(with_progress(corpus.read_corpus(file), "Scoring"), _load(layers))
    figures = {
        "precision": total.precision,
        "recall": total.recall,
        "false_alarms_per_1000": total.false_alarms_per_1000,
    }
    rules = {
        rule: (total.right_by_rule[rule], total.wrong_by_rule[rule])
        for rule in sorted(total.right_by_rule + total.wrong_by_rule)
    }
    errors = {"missed": total.missed, "false_alarms": total.false_alarms} if misses else {}
    if as_json:
        listed = {name: [{"place": row.place, "text": row.text} for row in rows] for name, rows in errors.items()}
        counts = {rule: {"right": right, "wrong": wrong} for rule, (right, wrong) in rules.items()}
        say_json({"rows": total.rows, **figures, "rules": counts, **listed})
        return
    say(f"{total.rows} rows: {total.found} found, {len(total.missed)} missed, {len(total.false_alarms)} false alarms")
    for name, value in figures.items():
        say(f"{name.replace('_', ' ').replace('1000', '1,000')}: {'n/a' if value is None else f'{value:.2f}'}")
    if total.scopes_given:
        say(f"scope agrees: {total.scopes_agreed} of {total.scopes_given}")
    say(f"\n{'right':>6}{'wrong':>6}  rule")
    for rule, (right, wrong) in rules.items():
        say(f"{right:>6}{wrong:>6}  {rule}")
    for name, rows in errors.items():
        say(f"\n{name.replace('_', ' ')}:")
        for row in rows:
            say(f"{row.place}: {row.text[:_EXCERPT]!r}")


@app.command()
def diff(
    a: Annotated[str, Argument(help="A layer file, preset:strict, preset:eager or builtin.")],
    b: Annotated[str, Argument(help="The same, for the other side.")],
    file: Corpus,
) -> None:
    """Show which messages change outcome between two policies, and why."""
    before, after = (load_policy(*_files([layer])[0]) for layer in (a, b))
    changed = 0
    for row, old, new in corpus.changes(corpus.read_corpus(file), before, after):
        changed += 1
        say(f"{row.place} [{row.label or 'unlabelled'}] {row.text[:_EXCERPT]!r}")
        say(f"  {_outcome(old)} → {_outcome(new)}")
        for sign, own, other in (("-", old, new), ("+", new, old)):
            for line in own.explain().splitlines():
                if line not in other.explain().splitlines():
                    say(f"  {sign} {line}")
        say()
    say(f"{changed} {'message changes' if changed == 1 else 'messages change'} outcome.")


def _outcome(result: Result) -> str:
    return ", ".join(one.kind for one in result.suggestions) or "silent"
