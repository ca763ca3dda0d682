"""The errors that kmgrules raises on purpose, and the limits behind some of them."""

MAX_MESSAGE_BYTES = 1 << 20
MAX_POLICY_BYTES = 1 << 20
MAX_FILE_BYTES = 8 << 20
MAX_RULE_CHARACTERS = 2000


class KmgrulesError(Exception):
    """The base of every error of ours. Its message names the cause and is fit to show."""


class LimitError(KmgrulesError, ValueError):
    """The input is past a documented limit."""


class InputError(KmgrulesError, ValueError):
    """An argument or a file cannot be understood."""


class PolicyError(KmgrulesError):
    """A policy has mistakes; `problems` holds one message for each."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class PolicyLimitError(PolicyError, LimitError):
    """A policy is past a limit, so it is both kinds of error."""


class WriteError(KmgrulesError):
    """A write was refused or failed. The message says what the file holds now."""


def check_type(name: str, value: object, kind: type | tuple[type, ...], wanted: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}")


def check_message(text: str) -> None:
    if isinstance(text, str) and len(text) <= MAX_MESSAGE_BYTES // 4:
        return
    check_type("the text", text, str, "a str")
    if len(text.encode("utf-8", "replace")) > MAX_MESSAGE_BYTES:
        raise LimitError("the message is larger than the limit of 1 MiB")
