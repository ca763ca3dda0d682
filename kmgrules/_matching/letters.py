"""What a letter is, in any script. The hook's idle path imports this, so it compiles no regex until one is needed."""

import re

# Scripts written without spaces: each character counts as a word.
UNSPACED = "\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
# Accents and vowel signs, which `\w` leaves out.
_COMBINING = (
    "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e"
)
RUN = rf"(?:[^\W_{UNSPACED}]++|[{_COMBINING}]++)++"
_PIECE = rf"{RUN}|[{UNSPACED}]"
_NOT_ASCII = r"[^\0-\x7f]"
_ASCII_LOWER = bytes(ord(c.lower()) if c.isalnum() and c.isascii() else 32 for c in map(chr, range(256)))


def fold(word: str) -> str:
    """The form in which words are compared: case, accent encoding and the shape of an apostrophe do not count."""
    if word.isascii():
        return word.lower()
    from unicodedata import normalize

    return normalize("NFC", word.casefold()).replace("’", "'").replace("‘", "'")


def pieces(text: str) -> list[bytes]:
    """The folded runs of letters and digits, as UTF-8: a cheaper and finer split than the one into words."""
    if text.isascii() or not any(map(_is_letter, set(re.findall(_NOT_ASCII, text)))):
        return text.encode("ascii", "replace").translate(_ASCII_LOWER).split()
    return [fold(piece).encode() for piece in re.findall(_PIECE, text)]


def _is_letter(character: str) -> bool:
    # Errs towards yes, which only costs time.
    return character.isalnum() or "\u0300" <= character <= "\u0e4e"
