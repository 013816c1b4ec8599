import polars as pl
import pytest


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a file in the test's folder, and returns its path."""

    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def rows():
    """A corpus as tuples of the named columns, by default speaker, text and act."""
    return lambda corpus, *names: corpus.table.select(names or ("speaker", "text", "act")).rows()


@pytest.fixture
def codes():
    """Predictions that show where they land: each utterance's first word after `prefix`."""

    def make(corpus, prefix="p_"):
        acts = [prefix + text.split()[0] for text in corpus.table["text"]]
        return pl.DataFrame({"predicted_act": acts, "confidence": [0.75] * len(acts)})

    return make
