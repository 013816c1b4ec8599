import random

import dialact
from dialact.web.review.anchors import LOST, Anchors


def followed(before, after):
    old, new = (Anchors(dialact.read([[("A", text) for text in texts]])) for texts in (before, after))
    return new.find([old.of(row) for row in range(len(before))]).tolist()


def test_an_unchanged_dialogue_keeps_even_its_repeated_lines():
    assert followed(["yes"] * 12, ["yes"] * 12) == list(range(12))


def test_decisions_follow_their_lines_past_an_insertion():
    assert followed(["one", "yes", "two", "yes"], ["yes", "new", "one", "yes", "two", "yes"]) == [2, 3, 4, 5]


def test_an_edited_line_loses_only_its_own_decision():
    assert followed(["one", "two", "tree", "four", "five"], ["one", "two", "three", "four", "five"]) == [
        0,
        1,
        LOST,
        3,
        4,
    ]


def test_doubt_is_never_settled_by_guessing():
    assert followed(["one", "yes", "two"], ["one", "yes", "yes", "two"]) == [0, LOST, 3]
    assert followed(["one", "yes", "yes", "two"], ["one", "yes", "two"]) == [0, LOST, LOST, 2]


def test_after_random_edits_a_decision_is_on_its_own_line_or_on_none():
    chance, n_found = random.Random(0), 0
    for _ in range(40):
        before = [chance.choice(["yes", "okay", f"line {i}", f"line {i}"]) for i in range(50)]
        after = list(enumerate(before))
        for i in range(3):
            after.insert(chance.randrange(len(after)), (None, f"new {i}"))
            after.remove(chance.choice([line for line in after if line[1].startswith("line")]))
        rows = followed(before, [text for _, text in after])
        assert all(row == LOST or after[row][0] == old for old, row in enumerate(rows))
        n_found += sum(row != LOST for row in rows)
    assert n_found > 0.85 * 40 * 50
