"""The start hook with a large `rules.md`: its time and peak memory, against those with a one-line file."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from timing import best_of

from kmgrules._workspace.settings import launcher

SIZES = {"one line": 30, "1 MB": 1_000_000, "8 MiB": 8 << 20}


def starter(folder, size, peaks):
    root = Path(folder, str(size))
    (root / ".git").mkdir(parents=True)
    (root / "knowledge").mkdir()
    with open(root / "knowledge/rules.md", "w") as file:
        file.writelines(f"- Always run check {number:09}.\n" for number in range(size // 30))
    variables = {**os.environ, "HOME": folder, "XDG_STATE_HOME": folder}
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "1", "cwd": str(root)}).encode()

    def run():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*launcher(), "hook"], env=variables, **pipes) as hook:
            hook.stdin.write(payload)
            hook.stdin.close()
            assert b"Always run check" in hook.stdout.read()
            peaks[size] = os.wait4(hook.pid, 0)[2].ru_maxrss

    return run


def main():
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        times = best_of(*(starter(folder, size, peaks) for size in SIZES.values()), rounds=5)
    print(f"the start hook, over that with one rule ({times[0] * 1000:.0f} ms, {peaks[30] >> 10} MB):")
    for (name, size), seconds in list(zip(SIZES.items(), times, strict=True))[1:]:
        print(f"  {name}: {seconds / times[0]:.1f} times the time, {peaks[size] / peaks[30]:.1f} times the memory")


if __name__ == "__main__":
    main()
