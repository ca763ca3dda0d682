"""Keep a personal file out of the repository."""

import subprocess
from pathlib import Path

from kmgrules._errors import WriteError
from kmgrules._workspace.document import Document
from kmgrules._workspace.entries import Entry
from kmgrules._workspace.workspace import Workspace
from kmgrules._workspace.writer import Edits

_IGNORE_FILE = ".gitignore"


def _git(root: Path, *arguments: str) -> tuple[bool | None, str]:
    """Yes or no, or None if git is missing or cannot read the repository; and what it printed."""
    # A repository's own configuration could name a program for git to run.
    command = ["git", "-c", "core.fsmonitor=false", f"--git-dir={root / '.git'}", f"--work-tree={root}", *arguments]
    try:
        done = subprocess.run(command, cwd=root, capture_output=True, stdin=subprocess.DEVNULL, timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return None, ""
    return {0: True, 1: False}.get(done.returncode), done.stdout.decode(errors="replace")


def is_tracked(name: str, workspace: Workspace) -> bool:
    return bool(_git(workspace.root, "ls-files", "--error-unmatch", "--", name)[0])


def listed_files(workspace: Workspace) -> str:
    """Each followed by a NUL."""
    return _git(workspace.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")[1]


def is_ignored(name: str, workspace: Workspace) -> bool:
    answer, _ = _git(workspace.root, "check-ignore", "-q", "--", name)
    if answer is not None:
        return answer
    rules = workspace.root / _IGNORE_FILE
    lines = rules.read_bytes().splitlines() if rules.is_file() else []
    return name.encode() in (line.strip().lstrip(b"/") for line in lines)


def ensure_ignored(path: Path, edits: Edits) -> None:
    """Call before the file itself is opened, so that the ignore rule is written first."""
    workspace = edits.workspace
    if workspace.repository != workspace.root and not path.is_relative_to(workspace.root):
        return _exclude(path, edits)
    name = path.relative_to(workspace.root).as_posix()
    if is_tracked(name, workspace):
        raise WriteError(edits.policy.say("refused-tracked", file=name))
    if is_ignored(name, workspace):
        return None
    # The root's rule loses to one in a deeper folder that lets the file back in.
    deciding = _git(workspace.root, "check-ignore", "-v", "--", name)[1].partition(":")[0]
    folder = deciding.removesuffix(_IGNORE_FILE)
    folder = folder if folder.endswith("/") and name.startswith(folder) else ""
    document = edits.open(folder + _IGNORE_FILE)
    if document.content and document.text.encode() not in document.content:
        raise WriteError(edits.policy.say("refused-ignore-file", file=document.shown))
    return _protect(path, name.removeprefix(folder), document)


def _exclude(path: Path, edits: Edits) -> None:
    """From another worktree, the main one's tracked files are left alone. A bare repository needs nothing."""
    main = Workspace(root=edits.workspace.repository)
    name = path.relative_to(main.root).as_posix()
    if is_tracked(name, main):
        raise WriteError(edits.policy.say("refused-tracked", file=name))
    if (main.root / ".git").is_dir() and not is_ignored(name, main):
        _protect(path, f"/{name}", edits.open(str(main.root / ".git/info/exclude")))


def _protect(path: Path, line: str, document: Document) -> None:
    document.append([line])
    document.entries.append(Entry(line))
    document.needed_by = str(path)
