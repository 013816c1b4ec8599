"""The size of the HTML report and the time to write it; and the time to explain an utterance."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import DIALACT, parser, run, table, timed

import dialact
from dialact.model.explain import Explainer

N_ROWS = 100_000
N_EXPLAINED = 200


def reports(folder: Path, model: Path) -> Iterator[list[object]]:
    for split in ("test", "train"):
        out = model.with_name(f"{split}.html")
        seconds, megabytes = run([*DIALACT, "report", folder / f"{split}.csv", "-m", model, "-o", out])
        yield [
            f"{split}.csv",
            f"{len(dialact.read(folder / f'{split}.csv')):,}",
            out.stat().st_size / 1e6,
            seconds,
            megabytes,
        ]


def explanations(corpus: dialact.Corpus, model: dialact.Model) -> Iterator[list[object]]:
    corpus = corpus.select((corpus.starts[1:] <= N_ROWS).nonzero()[0])
    rows = np.random.default_rng(0).integers(len(corpus), size=N_EXPLAINED).tolist()
    for name, own in (("as they are", corpus), ("joined into one", replace(corpus, starts=corpus.starts[[0, -1]]))):
        explainer = Explainer(model, own)
        first, *jumps = (timed(partial(explainer.explain, row))[0] for row in rows)
        steps = [timed(partial(explainer.explain, row))[0] for row in range(N_EXPLAINED)]
        yield [name, f"{len(own):,}", *(1000 * float(seconds) for seconds in (first, np.median(jumps), np.mean(steps)))]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--corpus", default="swda")
    given = options.parse_args()
    folder = given.corpora / given.corpus
    training = dialact.read(folder / "train.csv")
    model = dialact.train(training)
    with tempfile.TemporaryDirectory() as scratch:
        model.save(path := Path(scratch) / "model.rules")
        title = f"Report on {given.corpus}, with {len(model.rules):,} rules (target: under 10 MB)"
        table(title, ["Data", "Utterances", "File, MB", "Seconds", "Peak memory, MB"], reports(folder, path))
    header = ["Dialogues", "Utterances", "First, ms", "A random one, ms", "The next one, ms"]
    table(f"Explaining an utterance of {given.corpus}", header, explanations(training, model))
