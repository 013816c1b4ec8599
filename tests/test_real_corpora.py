"""Floors on the real corpora, which are not shipped. Accuracy only: speed belongs to the benchmarks."""

import pytest

import dialact


@pytest.mark.parametrize(
    ("name", "options", "floor"),
    [
        ("maptask-1999", {"templates": "mutbl", "min_score": 3}, 0.67),
        ("maptask", {"templates": "mutbl", "min_score": 3}, 0.655),
        ("maptask", {"method": "list"}, 0.685),
        ("swda", {"method": "list"}, 0.72),
        ("mrda", {"method": "list"}, 0.895),
        ("maptask", {"max_rules": 1000}, 0.72),
        ("maptask", {}, 0.746),
        ("annomi", {}, 0.703),
        ("daily-de", {}, 0.788),
    ],
)
def test_accuracy(name, options, floor, real_corpora):
    result = dialact.train(real_corpora / name / "train.csv", **options).evaluate(real_corpora / name / "test.csv")
    assert result.accuracy >= floor
    assert options or result.ece < 0.04


def test_the_built_in_model(real_corpora):
    assert dialact.load().evaluate(real_corpora / "ami" / "test.csv").accuracy >= 0.65
