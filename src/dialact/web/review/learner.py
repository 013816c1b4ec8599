"""Retraining, in a process of its own.

The page then stays quick while the learner compiles, and the server never loads Numba or keeps its memory.
"""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np

import dialact
from dialact.corpus import Corpus
from dialact.errors import DialactError


class Learner:
    """One run. It learns from the coded utterances of `corpus`, starting from the model `base` if that is not empty."""

    def __init__(self, corpus: Corpus, base: str) -> None:
        coded = np.unique(corpus.dialogue_of_row[corpus.table["act"].is_not_null().to_numpy()])
        self._task = replace(corpus, sources=()).select(coded), base
        # -P keeps the user's folder off the path of imports. Pipes keep the transcript off the disk.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)

    def model_text(self) -> str:
        """Wait for the new model."""
        model, complaint = self._process.communicate(pickle.dumps(self._task))
        if self._process.returncode:
            lines = complaint.decode(errors="replace").splitlines()
            raise DialactError(lines[-1] if lines else "the learner was stopped, perhaps for lack of memory.")
        return model.decode()

    def stop(self) -> None:
        self._process.kill()


def _learn() -> None:
    corpus, base = pickle.load(sys.stdin.buffer)
    try:
        model = dialact.update(dialact.Model.from_text(base), corpus) if base else dialact.train(corpus)
    except DialactError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(model.to_text().encode())


if __name__ == "__main__":
    _learn()
