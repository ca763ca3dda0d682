"""The hook as a whole process, against a bare `python -c pass`."""

import json
import os
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

from timing import best_of

from kmgrules._hosts.settings import launcher


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".git").mkdir()
        variables = {**os.environ, "HOME": folder, "USERPROFILE": folder, "XDG_STATE_HOME": folder}
        numbers = count()

        def hook(prompt):
            payload = {
                "hook_event_name": "UserPromptSubmit",
                "session_id": str(next(numbers)),
                "cwd": folder,
                "prompt": prompt,
            }
            command = [*launcher(), "hook"]
            return subprocess.run(
                command, input=json.dumps(payload), capture_output=True, text=True, env=variables
            ).stdout

        def fire():
            assert "Want me" in hook(f"From now on, run check {next(numbers)} before you push.")

        fire()  # fills the cache
        bare, idle, firing = best_of(
            lambda: subprocess.run([sys.executable, "-c", "pass"], capture_output=True, env=variables),
            lambda: hook("Please fix the failing test in the parser, then update the changelog."),
            fire,
            rounds=20,
        )
    print(
        f"bare Python: {bare * 1000:.0f} ms. No cue: {idle / bare:.2f} times that. Firing: {firing / bare:.1f} times."
    )


if __name__ == "__main__":
    main()
