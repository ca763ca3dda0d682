"""Where things are. The hook's idle path imports this, and cannot afford pathlib, hashlib or platformdirs."""

import os
from zlib import adler32, crc32

USER_LAYER = os.path.join(".kmgraph", "kmgrules.toml")
PROJECT_LAYER = "kmgrules.toml"


def project_root(cwd: str) -> str:
    """The nearest folder with a `.git` folder or file, or else `cwd` itself."""
    start = folder = os.path.realpath(cwd)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, child = os.path.dirname(folder), folder
        if folder == child:
            return start
    return folder


def layer_files(root: str, home: str) -> tuple[list[str], str | None]:
    """The person's own layer, and the project's, where they exist."""
    user, project = os.path.join(home, USER_LAYER), os.path.join(root, PROJECT_LAYER)
    return [user] if os.path.lexists(user) else [], project if os.path.lexists(project) else None


def state_folder(home: str) -> str:
    variable, default = ("LOCALAPPDATA", "AppData/Local") if os.name == "nt" else ("XDG_STATE_HOME", ".local/state")
    moved = os.environ.get(variable, "")
    is_own_home = os.path.abspath(os.path.expanduser("~")) == home
    return os.path.join(moved if is_own_home and os.path.isabs(moved) else os.path.join(home, default), "kmgrules")


def short_key(text: str) -> str:
    """A file name for any text. Stored state is filed under these, so the formula must never change."""
    data = text.encode("utf-8", "replace")
    return f"{crc32(data):08x}{adler32(data):08x}"


def make_private_folder(folder: str) -> None:
    """Unlike `os.makedirs`, this makes every new level private."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent != folder:
            make_private_folder(parent)
        os.makedirs(folder, 0o700, exist_ok=True)


def project_state(root: str, home: str) -> str:
    return os.path.join(state_folder(home), "projects", short_key(root))
