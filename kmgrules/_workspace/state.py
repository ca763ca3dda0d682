"""Our own records: private, outside the repository, versioned, and set aside if they are damaged."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

from cattrs import Converter
from filelock import FileLock, Timeout

from kmgrules._errors import InputError, WriteError
from kmgrules._places import make_private_folder, project_state
from kmgrules._workspace.atomic import put
from kmgrules._workspace.site import Site

PATIENCE = 60.0  # seconds
_CONVERTER = Converter(detailed_validation=False)


class Stored(Protocol):
    FORMAT: ClassVar[int]


_T = TypeVar("_T", bound=Stored)


class State:
    def __init__(self, site: Site, patience: float = PATIENCE) -> None:
        workspace, self.say = site.workspace, site.policy.say
        self.folder = Path(project_state(str(workspace.root), str(workspace.home)))
        self.notices: list[str] = []
        # One lock for all of a person's projects, because their personal files are shared between them.
        self._lock_file, self._patience = workspace.state / "lock", patience

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self._lock_file, mode=0o600)
        try:
            make_private_folder(str(self.folder))
            lock.acquire(self._patience)
        except Timeout:
            raise WriteError(f"another kmgrules is holding {self._lock_file}; nothing was written") from None
        except OSError as error:
            raise WriteError(f"{self.folder} cannot be used ({error.strerror}); nothing was written") from None
        try:
            yield
        finally:
            lock.release()

    def load(self, name: str, kind: type[_T]) -> _T | None:
        path = self.folder / name
        try:
            record = json.loads(path.read_bytes())
            version = record["format"]
            if version <= kind.FORMAT:
                return _CONVERTER.structure(record, kind)
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, IsADirectoryError):
            aside = path.with_name(f"{path.name}.corrupt-{time.time_ns()}")
            os.rename(path, aside)
            self.notices.append(self.say("state-corrupt", file=path, name=aside.name))
            return None
        raise InputError(f"{path} has format {version}, from a newer kmgrules; upgrade to use it")

    def store(self, name: str, record: Stored) -> None:
        make_private_folder(str((self.folder / name).parent))
        content = {"format": record.FORMAT, **_CONVERTER.unstructure(record)}
        put(self.folder / name, json.dumps(content).encode(), private=True)
