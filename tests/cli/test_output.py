import os
import subprocess
import sys
from pathlib import Path

import pytest


def list_rules(output):
    return subprocess.run([sys.executable, "-m", "dialact", "rules"], stdout=output, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = list_rules(writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gets_one_message():
    with Path("/dev/full").open("w") as full:
        done = list_rules(full)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "free space" in done.stderr
