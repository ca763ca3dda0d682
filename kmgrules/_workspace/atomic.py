"""The one function that changes a file on disk."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from kmgrules._errors import WriteError


def temporary_name(path: Path, process: int) -> Path:
    return path.with_name(f".{path.name[:100]}.kmgrules-{process}.tmp")


def put(path: Path, content: bytes | None, *, private: bool = False) -> None:
    """Give `path` this content, or remove it for None. Only a hard-linked file is not changed atomically."""
    try:
        found = path.stat() if path.exists() else None
        # Checked by mode as well, because replacing a file needs no permission on the file itself.
        if found and not (found.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise WriteError(f"{path} is read-only; it keeps its old content")
        if content is None:
            path.unlink(missing_ok=True)
        elif found and found.st_nlink > 1:
            _overwrite(path, content)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            _replace(path, content, found, 0o600 if private else 0o666)
    except OSError as error:
        raise WriteError(f"{path} could not be written ({error.strerror}); it keeps its old content") from None


def _replace(path: Path, content: bytes, found: os.stat_result | None, new_mode: int) -> None:
    temporary = temporary_name(path, os.getpid())
    temporary.unlink(missing_ok=True)
    try:
        with open(
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if found else new_mode)
        ) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if found:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(temporary, found.st_uid, found.st_gid)
            temporary.chmod(stat.S_IMODE(found.st_mode))
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _overwrite(path: Path, content: bytes) -> None:
    """Replacing would cut a hard link, so such a file is changed in place, by a single write."""
    with open(path, "r+b", buffering=0) as file:
        old = file.read()
        same = len(os.path.commonprefix([old, content]))
        file.seek(same)
        try:
            if file.write(content[same:]) != len(content) - same:
                raise OSError(0, "no space for all of it")
        except OSError:
            file.truncate(len(old))
            file.seek(same)
            file.write(old[same:])
            raise
        file.truncate(len(content))
        os.fsync(file.fileno())
