"""Cache files, as plain text behind a stamp. A missing, stale, corrupt or unwritable one changes only the time."""

import os
from zlib import crc32

import kmgrules.policies
from kmgrules import __version__
from kmgrules._places import PROJECT_LAYER, USER_LAYER, make_private_folder, short_key, state_folder


def _identity(path: str) -> object:
    try:
        found = os.stat(path)
    except OSError:
        return os.path.lexists(path)
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size


class Cache:
    def __init__(self, root: str, home: str) -> None:
        built_in = os.path.dirname(kmgrules.policies.__file__)
        project_layer = os.path.join(root, PROJECT_LAYER)
        files = [os.path.join(built_in, name) for name in sorted(os.listdir(built_in)) if name.endswith(".toml")]
        # Taken before the files are read, so that an edit made meanwhile leaves the cache stale.
        self._stamp = ascii((__version__, [*map(_identity, (*files, os.path.join(home, USER_LAYER), project_layer))]))
        key = short_key(built_in + (project_layer if os.path.lexists(project_layer) else ""))
        self._stem = os.path.join(state_folder(home), "cache", key)

    def _header(self, content: bytes) -> bytes:
        return f"{crc32(content)} {self._stamp}".encode()

    def read(self, name: str) -> str | None:
        try:
            with open(f"{self._stem}.{name}", "rb") as file:
                header, _, content = file.read().partition(b"\n")
        except OSError:
            return None
        return content.decode() if header == self._header(content) else None

    def write(self, name: str, text: str) -> None:
        """Not atomic, and it need not be: a torn file fails its checksum."""
        content = text.encode()
        try:
            make_private_folder(os.path.dirname(self._stem))
            with open(f"{self._stem}.{name}", "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(self._header(content) + b"\n" + content)
        except OSError:
            return
