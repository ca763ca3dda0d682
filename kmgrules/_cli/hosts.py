"""`kmgrules install`, `uninstall`, `doctor` and `mcp`"""

from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from kmgrules._api import load_policy
from kmgrules._cli.interview import router_here
from kmgrules._cli.terminal import say, warn
from kmgrules._decide.routing import Router
from kmgrules._errors import InputError, KmgrulesError, PolicyError
from kmgrules._hosts import settings
from kmgrules._hosts.diagnosis import Doctor, Finding
from kmgrules._hosts.places import host_named, moved
from kmgrules._policy.schema import Host, Level
from kmgrules._workspace.state import State
from kmgrules._workspace.workspace import Workspace
from kmgrules._workspace.writer import Edits

HostName = Annotated[str, Argument(metavar="HOST", help="claude, gemini, codex, cursor, copilot, windsurf or zed.")]
ForUser = Annotated[bool, Option("--user/--project", help="For all your projects, or for this one.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the change, and write nothing.")]
_NEEDS_MCP = "the MCP server needs the `mcp` extra: in the kmgrules checkout, run pip install '.[mcp]'"


def _router_despite_policy() -> tuple[Router, list[str]]:
    """A broken layer must not keep anyone from diagnosing, or removing, the hook."""
    try:
        return router_here(), []
    except PolicyError as error:
        return Router(load_policy()._compiled, Workspace()), list(error.problems)


def _find(name: str, for_user: bool) -> tuple[Router, Host, str]:
    router, _ = _router_despite_policy()
    host = host_named(name, router.policy)
    if not host:
        raise BadParameter(f'"{name}" is not one of {", ".join(router.policy.model.host)}', param_hint="HOST")
    file = host.settings.get(Level.USER if for_user else Level.PROJECT) or next(iter(host.settings.values()))
    return router, host, moved(file, host, router.workspace)


def _change(router: Router, file: str, edit: Callable[[dict[str, Any]], dict[str, Any]], *, dry_run: bool) -> bool:
    edits = Edits(router.workspace, router.policy)

    def stage() -> bool:
        document = edits.open(file)
        old = settings.parse(document.text, file)
        if (new := edit(old)) != old:
            settings.store(new, document, is_linked=router.workspace.path(file).is_symlink())
        return new != old

    if dry_run:
        say(edits.diff() if stage() else f"{file} would not change.")
        return False
    with State(router.workspace).locked():
        return stage() and bool(edits.commit())


def install(host: HostName, for_user: ForUser = False, dry_run: DryRun = False) -> None:
    """Register the hook with a coding agent; for Windsurf and Zed, the MCP server."""
    router, row, file = _find(host, for_user)
    if row.servers and not find_spec("mcp"):
        warn(_NEEDS_MCP)
    try:
        is_changed = _change(router, file, lambda old: settings.installed(old, row), dry_run=dry_run)
    except InputError as error:
        say(f"Add this to {file} by hand:\n{settings.snippet(row)}")
        if not row.servers:
            raise
        warn(error)
        return
    if is_changed:
        say(f"Installed for {row.name}, in {file}. It takes effect in the next session. {row.after_install}".strip())
        if file == row.settings.get(Level.PROJECT):
            say("The command names a path on this machine: if your team shares that file, use --user instead.")
    elif not dry_run:
        say(f"Already installed for {row.name}, in {file}.")


def uninstall(host: HostName, for_user: ForUser = False, dry_run: DryRun = False) -> None:
    """Take kmgrules out of a coding agent's settings. Saved rules stay."""
    router, row, file = _find(host, for_user)
    is_changed = _change(router, file, lambda old: settings.uninstalled(old, row), dry_run=dry_run)
    if is_changed:
        with suppress(OSError):  # an empty folder would go on marking the project as set up for this agent
            router.workspace.path(file).parent.rmdir()
    if not dry_run:
        say(f"Removed from {file}." if is_changed else f"kmgrules is not in {file}.")


def doctor() -> None:
    """Say whether each rule file reaches each agent here, and how to fix it if not."""
    router, problems = _router_despite_policy()
    report = Doctor(router).examine()
    report["Project"] += [
        Finding(f"the hook is failing to load a policy: {problem}", "repair that file") for problem in problems
    ]
    for title, findings in report.items():
        if findings:
            say(title)
        for finding in findings:
            say(
                f"  PROBLEM  {finding.text}\n           fix: {finding.fix}"
                if finding.fix
                else f"  ok       {finding.text}"
            )
    count = sum(bool(finding.fix) for findings in report.values() for finding in findings)
    say(f"\n{count or 'No'} {'problem' if count == 1 else 'problems'} found.")


def hook() -> None:
    """What a coding agent runs on each prompt and at its start. `install` registers it."""
    from kmgrules._hosts.hook import run_hook

    run_hook([])


def mcp() -> None:
    """Serve evaluate, reply and list over MCP, on standard input and output."""
    if not find_spec("mcp"):
        raise KmgrulesError(_NEEDS_MCP)
    from kmgrules._hosts.mcp_server import server

    server.run()
