"""Times, and noScribe's pauses and overlaps, where they stand among the words."""

import re
from collections.abc import Iterator

from dialact.formats.readers.transcripts.timed_text import Cue

TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?"
FULL_TIME = r"\d{1,3}:\d\d:\d\d(?:[.,]\d{1,9})?"
# In square brackets, in round ones, and between hashes as f4 and MAXQDA write it.
_STAMP = rf"\[(?P<square>{TIME})\](?:\s[-–](?=\s))?|\((?P<round>{FULL_TIME})\)|#(?P<hashed>{FULL_TIME}(?:-\d{{1,3}})?)#"
_STAMPS = re.compile(_STAMP)
_PAUSE = r"\(\.{1,9}\)|\(\d{1,4} [^()]{0,20}(?i:pau[sz])[^()]{0,20}\)"
_NOSCRIBE = re.compile(rf"{_STAMP}|{_PAUSE}|//(?P<guest>[^\s:/][^:/]{{0,30}}):|(?P<host>(?<![:/])//)")


def clock_seconds(time: str) -> float:
    parts = time.replace(",", ".").replace("-", ".").split(":")
    total = 0.0
    for part in parts:
        total = total * 60 + float(part)
    return round(total, 6)


def _time(mark: re.Match[str]) -> float | None:
    written = mark["square"] or mark["round"] or mark["hashed"]
    return clock_seconds(written) if written else None


def without_stamps(turn: Cue) -> Cue:
    """A typed turn, which stays whole. A time before its words is its start, and one after them its end."""
    if not (stamps := list(_STAMPS.finditer(turn.text))):
        return turn
    start = _time(stamps[0]) if not stamps[0].start() else turn.start
    end = _time(stamps[-1]) if stamps[-1].start() and stamps[-1].end() == len(turn.text) else turn.end
    return Cue(turn.speaker, " ".join(_STAMPS.sub(" ", turn.text).split()), start, end)


def cut_at_marks(cue: Cue, is_noscribe: bool) -> Iterator[Cue]:
    """The stretches of words between the marks in recognised speech. `//S02: Yes. //` is another's, in overlap."""
    if not (marks := list((_NOSCRIBE if is_noscribe else _STAMPS).finditer(cue.text))):
        yield cue
        return

    def time_at(place: int) -> float | None:
        if cue.start is None or cue.end is None:
            return None
        return round(cue.start + (cue.end - cue.start) * place / len(cue.text), 3)

    speaker, start, first = cue.speaker, cue.start, 0
    for mark in [*marks, None]:
        last = mark.start() if mark else len(cue.text)
        if words := cue.text[first:last].strip():
            yield Cue(speaker, words, start, time_at(last))
            start = time_at(last)
        if mark:
            first = mark.end()
            if mark.lastgroup in ("guest", "host"):
                speaker = mark["guest"] or cue.speaker
            elif cue.end is None and (time := _time(mark)) is not None:
                start = time
