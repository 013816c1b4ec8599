"""Any string as a Prolog atom, and back."""

import re
from functools import lru_cache

QUOTED = r"'(?:[^'\\\n]|''|\\x[0-9a-fA-F]{1,6}\\|\\.)*+'"
_PLAIN = re.compile(r"\$?\w+|\.\.\.")
_ESCAPE = re.compile(r"''|\\x([0-9a-fA-F]{1,6})\\|\\(.)")
_NAMED = {"n": "\n", "r": "\r", "t": "\t"}
_WRITTEN = {"'": "''", "\\": "\\\\"} | {character: f"\\{name}" for name, character in _NAMED.items()}


def is_variable(bare: str) -> bool:
    first = bare.removeprefix("$")[:1]
    return first == "_" or first.isupper()


@lru_cache(maxsize=1 << 16)
def quote(text: str) -> str:
    """`text` as one atom on one line, in quotes unless it is a plain lower-case word."""
    if _PLAIN.fullmatch(text) and not is_variable(text):
        return text
    escaped = (_WRITTEN.get(c) or (c if c.isprintable() else f"\\x{ord(c):x}\\") for c in text)
    return f"'{''.join(escaped)}'"


def _unescape(match: re.Match[str]) -> str:
    if match[1]:
        code = int(match[1], 16)
        return chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"
    return _NAMED.get(match[2], match[2]) if match[2] else "'"


def unquote(atom: str) -> str:
    if atom[0] != "'":
        return atom
    inner = atom[1:-1]
    return _ESCAPE.sub(_unescape, inner) if "'" in inner or "\\" in inner else inner
