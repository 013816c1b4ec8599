"""Train and test a linear-chain CRF. Usage: crfsuite_peer.py CORPUS_FOLDER

Needs python-crfsuite. Times run from the CSV file to the model, and from the CSV file to the tags.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import pycrfsuite
from corpus_csv import Utterance, length_bin, read, speaker_changed

PARAMETERS = {"c1": 0.3, "c2": 1.0, "max_iterations": 100}


def features(dialogue: list[Utterance], i: int) -> list[str]:
    speaker, words, _ = dialogue[i]
    changed = speaker_changed(dialogue, i)
    found = ["bias", f"s={speaker}", f"ch={changed}", f"len={length_bin(words)}"]
    found += [f"w={word}" for word in dict.fromkeys(words)]
    found += [f"b={a}_{b}" for a, b in dict.fromkeys(zip(["^", *words], [*words, "$"]))]
    found += ["t=" + "_".join(words[:3]), f"chf={changed}{words[0]}", f"sf={speaker}{words[0]}"]
    if len(words) < 5:
        found.append("u=" + "_".join(words))
    for offset in (-1, 1):
        if 0 <= i + offset < len(dialogue):
            other, near, _ = dialogue[i + offset]
            at = f"{offset}{other == speaker}"
            found += [at, f"{at}f={near[0]}", f"{at}l={near[-1]}", f"{at}n={length_bin(near)}"]
            found.append(f"{at}b=" + "_".join(near[:2]))
    return found


def sequence(dialogue: list[Utterance]) -> list[list[str]]:
    return [features(dialogue, i) for i in range(len(dialogue))]


def main(folder: Path, model: str) -> None:
    start = time.perf_counter()
    trainer = pycrfsuite.Trainer(params=PARAMETERS, verbose=False)
    for dialogue in read(folder / "train.csv"):
        trainer.append(sequence(dialogue), [u.act for u in dialogue])
    trainer.train(model)
    train_s = time.perf_counter() - start

    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    start = time.perf_counter()
    hits = [tag == u.act for d in read(folder / "test.csv") for tag, u in zip(tagger.tag(sequence(d)), d)]
    per_s = len(hits) / (time.perf_counter() - start)
    print(json.dumps({"accuracy": sum(hits) / len(hits), "train_s": train_s, "tagged_per_s": per_s}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), f"{scratch}/model.crf")
