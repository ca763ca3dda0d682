"""The `kmgrules` command."""

import sys


def _main() -> None:
    # The hook runs on every prompt, and cannot afford to import the CLI library.
    if sys.argv[1:2] == ["hook"]:
        from kmgrules._hosts.hook import run_hook

        run_hook(sys.argv[2:])
        return
    from kmgrules._cli.app import run

    run()


if __name__ == "__main__":
    _main()
