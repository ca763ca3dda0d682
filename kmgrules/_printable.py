"""Make text safe to show: nothing in it may move the cursor, recolour the terminal or reorder what is read."""

_UNSAFE = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A), *range(0xD800, 0xE000)]
_UNSAFE += [0xFEFF, 0xFFFE, 0xFFFF]  # no characters at all, to YAML
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _UNSAFE if chr(code) not in "\n\t"}
_SPACES = dict.fromkeys(_ESCAPES, " ")


def printable(text: str) -> str:
    return text.translate(_ESCAPES)


def without_controls(text: str) -> str:
    return text.translate(_SPACES)
