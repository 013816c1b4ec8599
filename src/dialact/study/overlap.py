"""Whether a model is being judged on what it was trained on."""

from dialact.corpus import Corpus
from dialact.model import Model
from dialact.model.familiarity import fingerprints


def overlap_warnings(model: Model, corpus: Corpus) -> list[str]:
    if n_seen := sum(fingerprint in model.seen for fingerprint in fingerprints(corpus)):
        return [
            f"the model was trained on {n_seen:,} of these {corpus.n_dialogues:,} dialogues, so these figures "
            "flatter it. Use held-out dialogues."
        ]
    return []
