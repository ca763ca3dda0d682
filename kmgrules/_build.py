"""The build step that compiles the built-in policy, so that no first call has to. Only setuptools imports this."""

import subprocess
import sys

from setuptools.command.build_py import build_py


class BuildPy(build_py):
    def run(self) -> None:
        super().run()
        ship = "from kmgrules._policy.loading import ship; ship()"
        subprocess.run(
            [sys.executable, "-B", "-c", ship], cwd="." if self.editable_mode else self.build_lib, check=True
        )
