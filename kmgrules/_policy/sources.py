"""Where the built-in policy files are."""

from pathlib import Path

import kmgrules.policies

PRESET_PREFIX = "preset:"
_FOLDER = Path(kmgrules.policies.__file__).parent


def built_in_files() -> list[Path]:
    return sorted(_FOLDER.glob("*.toml"))


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("presets/*.toml"))}
