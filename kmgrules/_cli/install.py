"""`kmgrules install`, `uninstall`, and the two commands that they register"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar

from attrs import frozen
from typer import Argument, BadParameter, Option

from kmgrules._cli.terminal import DryRun, has_terminal, say, site_despite_policy, warn
from kmgrules._cli.writing import write
from kmgrules._conversation import linking
from kmgrules._enforce.book import CheckBook
from kmgrules._enforce.registering import tool_events
from kmgrules._errors import InputError, KmgrulesError
from kmgrules._policy.choices import Level
from kmgrules._policy.schema.hosts import Host
from kmgrules._workspace import settings
from kmgrules._workspace.hosts import host_named, moved
from kmgrules._workspace.site import Site
from kmgrules._workspace.state import State
from kmgrules._workspace.writer import Edits

HostName = Annotated[str, Argument(metavar="HOST", help="claude, gemini, codex, cursor, copilot, windsurf or zed.")]
ForUser = Annotated[bool, Option("--user/--project", help="For all your projects, or for this one.")]
Link = Annotated[bool | None, Option("--link/--no-link", help="Link the team's rules from the agents' own files.")]
_MADE = "made-folders.json"


@frozen
class _Made:
    """The folders that `install` made, which alone `uninstall` may remove."""

    FORMAT: ClassVar[int] = 1
    folders: list[str]


def _find(name: str, for_user: bool) -> tuple[Site, Host, str]:
    site, _ = site_despite_policy()
    host = host_named(name, site.policy)
    if not host:
        raise BadParameter(f'"{name}" is not one of {", ".join(site.policy.model.host)}', param_hint="HOST")
    file = host.settings.get(Level.USER if for_user else Level.PROJECT) or next(iter(host.settings.values()))
    return site, host, moved(file, host, site.workspace)


def _change(site: Site, file: str, edit: Callable[[dict[str, Any]], dict[str, Any]], *, dry_run: bool) -> bool:
    edits = Edits(site)

    def stage() -> bool:
        document = edits.open(file)
        old = settings.parse(document.text, file)
        if (new := edit(old)) != old:
            settings.store(new, document, is_linked=site.workspace.path(file).is_symlink())
        return new != old

    if dry_run:
        say(edits.diff() if stage() else site.policy.say("install-no-change", file=file))
        return False
    with (state := State(site)).locked():
        made = state.load(_MADE, _Made) or _Made([])
        missing = [str(folder) for folder in site.workspace.path(file).parents if not folder.exists()]
        if not (stage() and edits.commit()):
            return False
        for folder in site.workspace.path(file).parents:
            if str(folder) in made.folders:
                with suppress(OSError):  # an empty one would go on marking the project as set up for this agent
                    folder.rmdir()
        state.store(_MADE, _Made([folder for folder in {*made.folders, *missing} if os.path.isdir(folder)]))
        return True


def install(host: HostName, for_user: ForUser = False, dry_run: DryRun = False, link: Link = None) -> None:
    """Register the hook with a coding agent; for Windsurf and Zed, the MCP server."""
    site, row, file = _find(host, for_user)
    if row.servers and not find_spec("mcp"):
        warn(site.policy.say("needs-mcp"))
    try:
        is_changed = _change(
            site, file, lambda old: settings.installed(old, row, tool_events(row, CheckBook(site))), dry_run=dry_run
        )
    except InputError as error:
        say(site.policy.say("install-by-hand", file=file, snippet=settings.snippet(row)))
        if not row.servers:
            raise
        warn(error)
        return
    if is_changed:
        say(site.policy.say("install-done", host=row.name, file=file, after=row.after_install).strip())
        if file == row.settings.get(Level.PROJECT):
            say(site.policy.say("install-shared"))
    elif not dry_run:
        say(site.policy.say("install-already", host=row.name, file=file))
    if link or (link is None and not for_user and not dry_run):
        _offer_link(site.fresh(), yes=bool(link), dry_run=dry_run)


def _offer_link(site: Site, *, yes: bool, dry_run: bool) -> None:
    if not (files := linking.unlinked(site)):
        return
    values = {"file": linking.team_file(site), "files": ", ".join(files)}
    say(site.policy.say("link-offer", **values))
    if not (yes or has_terminal()):
        say(site.policy.say("link-how"))
    elif write(
        site, site.policy.say("summary-link", **values), partial(linking.link, files, site), yes=yes, dry_run=dry_run
    ):
        say(f"{site.policy.say('linked')} {site.policy.say('how-to-undo')}")


def uninstall(host: HostName, for_user: ForUser = False, dry_run: DryRun = False) -> None:
    """Take kmgrules out of a coding agent's settings. Saved rules stay."""
    site, row, file = _find(host, for_user)
    is_changed = _change(site, file, lambda old: settings.uninstalled(old, row), dry_run=dry_run)
    if not dry_run:
        say(site.policy.say("uninstall-done" if is_changed else "uninstall-absent", file=file))


def hook() -> None:
    """What a coding agent runs on each prompt and at its start. `install` registers it."""
    from kmgrules._hosts.hook import run_hook

    run_hook([])


def mcp() -> None:
    """Serve evaluate, propose, reply and list over MCP, on standard input and output."""
    if not find_spec("mcp"):
        raise KmgrulesError(Site.around().policy.say("needs-mcp"))
    from kmgrules._hosts.mcp_server import server

    server.run()
