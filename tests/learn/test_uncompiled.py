import os
import subprocess
import sys

import numba
import oracles

import dialact
from dialact.learn import compiled

METHODS = [{}, {"method": "list"}, {"method": "list", "samples": 2}, {"method": "committee", "members": 2}]


def learned():
    dialogues = oracles.random_dialogues(0, 5, 14)
    models = [dialact.train(dialogues, **options) for options in METHODS]
    assert sum(map(len, dialogues)) >= 35 and all(model.rules for model in models)
    return ascii([(model.rules, model.lexicon.signals) for model in models])


def test_every_method_learns_the_same_rules_without_the_compiler():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__]
    assert subprocess.check_output(command, env=environment, text=True).splitlines()[0] == learned()


def test_a_new_process_learns_the_same_from_the_cache_without_setting_up_the_compiler():
    expected, environment = learned(), os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    found, is_set_up = subprocess.check_output([sys.executable, __file__], env=environment, text=True).splitlines()
    assert (found, is_set_up) == (expected, str(numba.version_info.short > compiled._CHECKED))


if __name__ == "__main__":
    print(learned())
    print("numba.np.linalg" in sys.modules)
