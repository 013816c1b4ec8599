import runpy
import sys
import warnings
from pathlib import Path


def test_a_peer_leaves_nothing_in_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with warnings.catch_warnings():
        harness = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "harness.py"))
    monkeypatch.chdir(tmp_path)
    Path("corpus").write_text("words")
    monkeypatch.setenv("PWD", str(tmp_path))
    peer = "import os, shutil, sys; [shutil.copy(sys.argv[1], at + '/vocabulary') for at in ('.', os.environ['PWD'])]"
    harness["run"]([sys.executable, "-c", peer, Path("corpus")])
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]
