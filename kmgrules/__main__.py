"""The `kmgrules` command."""


def _main() -> None:
    from kmgrules._cli.app import run

    run()


if __name__ == "__main__":
    _main()
