"""Find the rules that the person has already stated in past transcripts."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from pathlib import Path

from attrs import Factory, define, evolve

from kmgrules._api import evaluate
from kmgrules._capture.offers import Offer, Offers, Status, key_of, storable
from kmgrules._decide.compare import Parsed, RuleIndex
from kmgrules._decide.draft import Draft
from kmgrules._errors import InputError, LimitError
from kmgrules._hosts.places import moved
from kmgrules._hosts.records import Recent
from kmgrules._hosts.transcripts import Transcript
from kmgrules._policy.policy import Policy
from kmgrules._vocabulary import Kind, Relation
from kmgrules._workspace.inventory import Inventory, SavedRule
from kmgrules._workspace.safe_text import inert, why_not_savable
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace

_SUFFIXES = (".jsonl", ".json", ".md")
_MOST_RULES = 5000


@define
class Stated:
    draft: Draft
    times: int = 0
    date: str = ""  # of the latest time
    source: str = ""
    saved_in: str | None = None

    def count(self, times: int, day: str, source: str) -> None:
        self.times += times
        self.date, self.source = max((self.date, self.source), (day, source))


@define
class FileCount:
    path: str
    turns: int = 0
    bad_lines: int = 0


@define
class Findings:
    rules: list[Stated] = Factory(list)
    files: list[FileCount] = Factory(list)
    warnings: list[str] = Factory(list)


def transcript_files(paths: Iterable[Path], workspace: Workspace, policy: Policy) -> list[Path]:
    """The given files and folders or, if there are none, the agents' usual places."""
    places = list(paths)
    if missing := [place for place in places if not place.exists()]:
        raise InputError(f"{missing[0]}: no such file or folder")
    for host in () if places else policy._compiled.model.host.values():
        for pattern in host.transcripts:
            fixed, star, rest = moved(pattern, host, workspace).partition("*")
            places += workspace.path(fixed).glob(star + rest) if star else [workspace.path(fixed)]
    files = [place for place in places if place.is_file()]
    files += (
        path
        for place in places
        for path in sorted(place.rglob("*"))
        if path.suffix.lower() in _SUFFIXES and path.is_file()
    )
    return list(dict.fromkeys(files))


def scan(
    files: list[Path], named: list[Path], workspace: Workspace, policy: Policy, advance: Callable[[int], None]
) -> Findings:
    """`named` are the files that the person named one by one. `advance` is told how many more bytes have been read."""
    findings, by_key, recent = Findings(), dict[str, Stated](), Recent()
    for path in files:
        findings.files.append(counts := FileCount(str(path)))
        transcript = Transcript(path, policy._compiled.model.typed)
        try:
            for draft, time in _stated_in(transcript, counts, workspace, policy, advance):
                # A resumed session repeats the turns of the one before, with their times.
                is_fresh = not re.search(r"\d:\d\d:\d", time) or recent.is_new(key_of(draft), time)
                if is_fresh and (key_of(draft) in by_key or len(by_key) < _MOST_RULES):
                    day = (
                        time[:10]
                        if re.match(r"\d{4}-\d\d-\d\d", time)
                        else str(date.fromtimestamp(path.stat().st_mtime))
                    )
                    by_key.setdefault(key_of(draft), Stated(draft)).count(1, day, str(path))
        except (OSError, InputError) as error:
            findings.warnings.append(f"Not read: {error}")
        counts.bad_lines = transcript.bad_lines
        if not transcript.bytes_read and path in named:
            findings.warnings.append(f"{path}: no turn was found; it may not be a transcript of a known agent")
        if transcript.undecoded_lines:
            findings.warnings.append(
                f"{path}: {transcript.undecoded_lines} lines are not UTF-8; it may be in a legacy code page"
            )
    if len(by_key) >= _MOST_RULES:
        findings.warnings.append(f"Only the first {_MOST_RULES:,} different rules are listed.")
    findings.rules = _merged(by_key.values(), workspace, policy)
    return findings


def _stated_in(
    transcript: Transcript, counts: FileCount, workspace: Workspace, policy: Policy, advance: Callable[[int], None]
) -> Iterator[tuple[Draft, str]]:
    previous, reported = "", 0
    for turn in transcript:
        advance(transcript.bytes_read - reported)
        reported = transcript.bytes_read
        if not turn.is_user:
            previous = turn.text
            continue
        counts.turns += 1
        try:
            result = evaluate(turn.text, previous=previous, cwd=workspace.root, home=workspace.home, policy=policy)
        except LimitError:
            continue
        for suggestion in result.suggestions:
            if (
                suggestion.kind is Kind.RULE
                and suggestion.target_file
                and not why_not_savable(suggestion.rule_preview, policy._compiled)
            ):
                yield storable(suggestion._draft, policy._compiled), turn.time


def _merged(found: Iterable[Stated], workspace: Workspace, policy: Policy) -> list[Stated]:
    """Join the wordings of one rule, and mark the rules that are already saved."""
    rules = policy._compiled
    saved, earlier, merged = RuleIndex[SavedRule](rules), RuleIndex[Stated](rules), []
    for rule in Inventory(workspace, rules).rules():
        saved.add(Parsed(rule.rule.text, rules), rule)
    for stated in sorted(found, key=lambda stated: -stated.times):
        parsed = Parsed(inert(stated.draft.text), rules)
        if twin := earlier.first(Relation.SAME, parsed):
            twin.count(stated.times, stated.date, stated.source)
            continue
        place = saved.first(Relation.SAME, parsed)
        stated.saved_in = place.place if place else None
        earlier.add(parsed, stated)
        merged.append(stated)
    return sorted(merged, key=lambda stated: (stated.times, stated.date), reverse=True)


def queue_for_review(findings: Findings, workspace: Workspace, policy: Policy) -> int:
    """Returns how many of the rules now wait in review. One that was declined stays declined."""
    state = State(workspace)
    with state.locked():
        offers = Offers(state, workspace)
        queued = []
        for stated in (stated for stated in findings.rules if not stated.saved_in):
            # It may have been said in another project, which matters when deciding.
            origin = policy._compiled.say("stated-in", date=stated.date, source=workspace.shown(Path(stated.source)))
            draft = evolve(stated.draft, warnings=(*stated.draft.warnings, origin))
            queued.append(offers.by_key.setdefault(key_of(draft), Offer(key_of(draft), draft)))
        offers.save()
    findings.warnings += state.notices
    return sum(offer.status is Status.OPEN for offer in queued)
