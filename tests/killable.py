"""Run the command, and die without warning just before its Nth change to the disk: killable.py N ARGUMENT..."""

import os
import sys

from kmgrules.__main__ import _main

remaining = int(sys.argv.pop(1))


def deadly(function):
    def call(*arguments):
        global remaining
        remaining -= 1
        if remaining < 0:
            os._exit(137)
        return function(*arguments)

    return call


os.replace = deadly(os.replace)
_main()
