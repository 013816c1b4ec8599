"""What the benchmarks share: their options, timing, and tables."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

CORPORA = ["maptask", "swda", "mrda", "ami", "annomi", "daily-de"]
PEERS = Path(__file__).parent / "peers"
DIALACT = [sys.executable, "-m", "dialact"]

sys.path.append(str(PEERS))
warnings.filterwarnings("ignore", module="dialact|sklearn|__main__")


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("--corpora", type=Path, required=True, help="the folder that prepare_corpora.py fills")
    return found


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest time of several runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


# A child's peak memory starts at its parent's, so a fresh, small interpreter stands between them.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, done.returncode)
"""


def output(command: Sequence[object], cwd: Path | None = None, **env: str) -> subprocess.CompletedProcess[bytes]:
    """Run a command in the temporary folder `cwd` or in a new one, because peers leave pieces of the corpora there."""
    arguments = [str(part.absolute() if isinstance(part, Path) else part) for part in command]
    with tempfile.TemporaryDirectory() as scratch:
        env["PWD"] = str(cwd or scratch)  # fnTBL writes where this variable points.
        done = subprocess.run(arguments, capture_output=True, cwd=env["PWD"], env=os.environ | env, check=False)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
    return done


def run(
    command: Sequence[object], repeats: int = 1, check: bool = True, cwd: Path | None = None, **env: str
) -> tuple[float, float]:
    """A whole command's shortest time in seconds, and its peak memory in MB (on Linux)."""
    results = []
    for _ in range(repeats):
        done = output([sys.executable, "-c", _MEASURE, *command], cwd, **env)
        seconds, megabytes, status = map(float, done.stdout.split())
        if check and status:
            raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
        results.append((seconds, megabytes))
    return min(results)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.1f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
