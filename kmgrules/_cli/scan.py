"""`kmgrules scan`"""

from pathlib import Path
from typing import Annotated

from attrs import asdict
from typer import Argument, Option

from kmgrules._cli.terminal import policy_here, progress, say, say_json, warn
from kmgrules._hosts import scanning
from kmgrules._workspace.workspace import Workspace


def scan(
    paths: Annotated[
        list[Path] | None, Argument(help="Transcripts, or folders of them. By default, the agents' usual places.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the rules that you have stated in past sessions, and queue them for review here."""
    workspace, policy = Workspace(), policy_here()
    files = scanning.transcript_files(paths or [], workspace, policy)
    with progress("Reading transcripts", sum(file.stat().st_size for file in files)) as advance:
        findings = scanning.scan(files, paths or [], workspace, policy, advance)
    waiting = scanning.queue_for_review(findings, workspace, policy)
    for warning in findings.warnings:
        warn(warning)
    turns, bad_lines = sum(file.turns for file in findings.files), sum(file.bad_lines for file in findings.files)
    if as_json:
        rules = [
            {"text": one.draft.text, **asdict(one, filter=lambda field, _: field.name != "draft")}
            for one in findings.rules
        ]
        say_json(
            {"rules": rules, "turns": turns, "bad_lines": bad_lines, "files": [asdict(file) for file in findings.files]}
        )
        return
    for stated in findings.rules:
        say(f"{stated.times:>3}×  {stated.draft.text}" + (f"  [saved: {stated.saved_in}]" if stated.saved_in else ""))
        say(f"      {stated.date}  {workspace.shown(Path(stated.source))}")
    say(f"Files: {len(files)}. Typed turns: {turns}. Bad lines skipped: {bad_lines}. Rules: {len(findings.rules)}.")
    if waiting:
        say(f"{waiting} to answer: run `kmgrules review`.")
    elif not files:
        say("No transcripts were found. Name a file or folder: kmgrules scan PATH")
