"""Parameters and output that several commands share."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from dialact.options.reading import ReadOptions

Reading = Annotated[ReadOptions, Parameter(name="*", group="Reading")]
ModelPath = Annotated[Path | None, Parameter(name=["--model", "-m"], help="Model file. Default: the built-in model.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print one JSON object.")]
DEFAULT_READING = ReadOptions()


def note(message: str) -> None:
    print(message, file=sys.stderr)


def notes(messages: Iterable[str]) -> None:
    for message in messages:
        note(f"Note: {message}")


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))
