"""Find a host in the table, and its files on this machine."""

from pathlib import Path

from kmgrules._policy.policy import Compiled
from kmgrules._policy.schema.hosts import Host
from kmgrules._workspace.workspace import Workspace


def host_named(name: str, policy: Compiled) -> Host | None:
    return next((host for key, host in policy.model.host.items() if name.lower() in (key, *host.aliases)), None)


def moved(shown: str, host: Host, workspace: Workspace) -> str:
    """A path in the host's own folder under the home, which an environment variable may have moved."""
    elsewhere = workspace.setting(host.moved_by) if host.moved_by else ""
    if not elsewhere or not shown.startswith("~/"):
        return shown
    return f"{Path(elsewhere).absolute().as_posix()}/{shown.split('/', 1 if host.moves_home else 2)[-1]}"
