"""`kmgrules scan`"""

from pathlib import Path
from typing import Annotated

from attrs import asdict
from typer import Argument

from kmgrules._cli.terminal import AsJson, progress, say, say_json, warn
from kmgrules._transcripts import scanning
from kmgrules._workspace.site import Site


def scan(
    paths: Annotated[
        list[Path] | None, Argument(help="Transcripts, or folders of them. By default, the agents' usual places.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the rules that you have stated in past sessions, and queue them for review here."""
    site = Site.around()
    files = scanning.transcript_files(paths or [], site)
    with progress("Reading transcripts", sum(file.stat().st_size for file in files)) as advance:
        findings = scanning.scan(files, paths or [], site, advance)
    waiting, maybe = scanning.queue_for_review(findings, site)
    warn(*findings.warnings)
    turns, bad_lines = sum(file.turns for file in findings.files), sum(file.bad_lines for file in findings.files)
    if as_json:
        rules = [
            {"text": one.draft.text, **asdict(one, filter=lambda field, _: field.name != "draft")}
            for one in findings.rules
        ]
        say_json(
            {
                "rules": rules,
                "doubts": maybe,
                "turns": turns,
                "bad_lines": bad_lines,
                "files": [asdict(file) for file in findings.files],
            }
        )
        return
    for stated in findings.rules:
        say(f"{stated.times:>3}×  {stated.draft.text}" + (f"  [saved: {stated.saved_in}]" if stated.saved_in else ""))
        say(f"      {stated.date}  {site.workspace.shown(Path(stated.source))}")
    say(site.policy.say("scan-totals", files=len(files), turns=turns, bad_lines=bad_lines, rules=len(findings.rules)))
    if waiting or not files:
        say(site.policy.say("scan-waiting" if waiting else "scan-no-files", count=waiting))
    if maybe:
        say(site.policy.say("scan-maybe", count=maybe))
