"""What features know besides the dialogue: word lists, classes, cues and pairs of acts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from dialact.errors import DialactError, suggest
from dialact.features.tokens import split
from dialact.files import read_text

WordLists = Mapping[str, tuple[str, ...]]

LANGUAGES = Path(__file__).parent / "languages"


def read_word_lists(path: Path, encoding: str | None = None) -> dict[str, tuple[str, ...]]:
    """A file of `name: word word ...` lines. Commas may part the words, and `#` starts a comment line."""
    lists: dict[str, tuple[str, ...]] = {}
    for number, line in enumerate(read_text(path, encoding).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, colon, rest = (part.strip() for part in line.partition(":"))
        words = rest.replace(",", " ").replace(";", " ").split()
        if not colon or not words or not name.removeprefix("$").isidentifier():
            raise DialactError("expected a name, a colon and words, as in 'colour: red green blue'.", path, number)
        for word in words:
            if len(split(word, keep_case=True)) != 1:
                raise DialactError(f"{word!r} is not a single word. List single words only.", path, number)
        name = name.lower()
        lists[name] = (*lists.get(name, ()), *(split(word, keep_case=False)[0] for word in words))
    return lists


@cache
def _built_in_language(name: str) -> dict[str, tuple[str, ...]]:
    return read_word_lists(LANGUAGES / f"{name}.txt", "utf-8")


def read_language(name: str) -> tuple[WordLists, WordLists]:
    """The grammar lists and the word classes of a built-in language, or of a file like it."""
    known = sorted(path.stem for path in LANGUAGES.glob("*.txt"))
    if name not in known and not Path(name).is_file():
        raise DialactError(f"no language or file {name!r}. Built in: {', '.join(known)}.{suggest(name, known)}")
    lists = _built_in_language(name) if name in known else read_word_lists(Path(name))
    return {n: w for n, w in lists.items() if n[0] != "$"}, {n[1:]: w for n, w in lists.items() if n[0] == "$"}


SIGNAL_FEATURES = ("u_mem", "u_bigram", "u_first", "u_first2", "u_early", "u_last", "u_last2", "u_short")


class Signal(NamedTuple):
    """A cue: where one of `SIGNAL_FEATURES` has the phrase, the act gets points."""

    act: str
    feature: str
    phrase: str
    points: int


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Stored in a model's header, as far as its rules need it."""

    keep_case: bool = False
    grammar: WordLists = field(default_factory=dict)
    classes: WordLists = field(default_factory=dict)
    """A word in several classes belongs to the last."""
    cues: tuple[str, ...] = ()
    signals: tuple[Signal, ...] = ()
    common: tuple[str, ...] = ()
    """Words too frequent for their repetition to mean anything."""
    related: tuple[tuple[str, ...], ...] = ()
    pairs: WordLists = field(default_factory=dict)
    """For each act that opens a pair, the acts that close it."""

    @cached_property
    def _class_by_word(self) -> dict[str, str]:
        return {word: f"${name}" for name, words in self.classes.items() for word in words}

    def classed(self, token: str) -> str:
        """The token's class as `$name`, or the token itself. Digits count as `$number`."""
        found = self._class_by_word.get(token.lower())
        if found or not token[0].isdigit():
            return found or token
        return "$ordinal" if token.lower().endswith(self.grammar.get("ordinal_ending", ())) else "$number"
