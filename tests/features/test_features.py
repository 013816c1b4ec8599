import unicodedata
from unittest import mock

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dialact
from dialact.features import FEATURES, FeatureFrame, Lexicon, registry
from dialact.features import tokens as tokens_module
from dialact.features.keys import KeyTable, first_in_row, key_of, keys_of
from dialact.features.lexicon import SIGNAL_FEATURES, Signal, read_language, read_word_lists
from dialact.features.tokens import split, tokenise

ENGLISH = Lexicon(False, *read_language("english"), common=("the", "a"), related=(("knife", "fork"),))


def values(name, data, lexicon=ENGLISH):
    """Each utterance's values, checking that each is spelled as its key says."""
    frame = FeatureFrame.of(dialact.read(data), lexicon)
    keys, starts, spell = FEATURES[name].extract(frame)
    starts = np.arange(len(frame) + 1) if starts is None else starts[:-1]
    spelled = [None if key == keys[-1] else spell(i) for i, key in enumerate(keys[:-1])]
    assert list(map(key_of, spelled)) == keys[:-1].tolist()
    return [sorted(spelled[a:b]) for a, b in zip(starts[:-1], starts[1:])]


def said(*texts):
    return [[("ab"[i % 2], text) for i, text in enumerate(texts)]]


TWINNED = {*oracles.PAST, *oracles.AHEAD, *oracles.NEED_WORD_LISTS}


def test_every_feature_has_a_slow_twin():
    tested_below = {"pause", "u_mood", "u_subject", "u_verb", "u_signal", "u_signal2", "u_signal_lead"}
    assert set(FEATURES) - registry._USERS == TWINNED | tested_below


@pytest.mark.parametrize("name", sorted(name for name in TWINNED if not FEATURES[name].reads_acts))
def test_features_equal_their_slow_definitions(name):
    dialogues = oracles.random_dialogues(1, 12, 30)
    expected = [sorted(oracles.values(name, d, None, i)) for d in dialogues for i in range(len(d))]
    lists = {"cues": oracles.CUES, "related": oracles.RELATED, "classes": {"weekday": tuple(oracles.CLASSES)}}
    assert values(name, dialogues, Lexicon(common=oracles.COMMON, **lists)) == expected


def test_grammar_equals_its_slow_definition():
    random, grammar = np.random.default_rng(0), ENGLISH.grammar
    pool = [word for words in grammar.values() for word in (words[0], words[-1])]
    lines = [random.choice(pool, random.integers(1, 5)).tolist() for _ in range(2000)]
    talk = said(*map(" ".join, lines))
    assert values("u_mood", talk) == [[oracles.mood(words, grammar)] for words in lines]
    for name, kinds, prefix in (("u_subject", oracles.SUBJECTS, "subject_"), ("u_verb", oracles.VERBS, "")):
        assert values(name, talk) == [[oracles.first_listed(words, grammar, kinds, prefix)] for words in lines]


def test_pause_equals_its_slow_definition():
    gaps = np.random.default_rng(0).choice([-1.5, -1, -0.5, -0.05, 0, 0.24, 0.25, 0.99, 1, 3], 60)
    starts = np.cumsum(gaps + 2).round(2) + 5
    talk = [[{"speaker": "a", "text": "so", "start": start, "end": start + 2} for start in starts.tolist()]]
    assert values("pause", talk) == [[oracles.pause(*times)] for times in zip([None, *(starts + 2)], starts)]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I can’t, uh-huh...", ["i", "can't", ",", "uh-huh", "..."]),
        ("你好吗？ok", ["你", "好", "吗", "？", "ok"]),
        ("Cafe\u0301… नमस्ते", ["café", "...", "नमस्ते"]),
        ("nicht?Siehe -- $5", ["nicht", "?", "siehe", "--", "$", "5"]),
    ],
)
def test_tokens(text, tokens):
    assert list(split(text, keep_case=False)) == tokens
    found = tokenise(["", text, " \n"], keep_case=False)
    assert [found.phrase(i, 1) for i in range(len(found))] == tokens
    assert found.lengths.tolist() == [0, len(tokens), 0]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text("ab_1 \n.-'?é你น\u0e49\u0301😀", max_size=12), max_size=6))
def test_the_scanner_equals_the_token_pattern(texts):
    with mock.patch.object(tokens_module, "_BLOCK", 16):
        found = tokenise(texts, keep_case=True)
    expected = [oracles.TOKEN.findall(unicodedata.normalize("NFC", text)) for text in texts]
    assert found.lengths.tolist() == list(map(len, expected))
    assert found.keys.tolist() == [key_of(token) for tokens in expected for token in tokens]


@pytest.mark.parametrize("spread", [1, 1 << 30])
def test_repeats_in_a_row_are_dropped(spread):
    random = np.random.default_rng(0)
    rows, keys = random.integers(20, size=500) * spread, random.choice(keys_of(list("abcdefgh")), 500)
    kept = first_in_row(rows, keys)
    assert sorted(zip(rows[kept], keys[kept])) == sorted(set(zip(rows, keys))) and (np.diff(rows[kept]) >= 0).all()


@pytest.mark.parametrize("keep_case", [False, True])
def test_utterances_keep_their_own_tokens_past_line_breaks_and_changes_of_length(keep_case):
    texts = ["one\ntwo\n", "", "\nİyi… cafe\u0301", "ΟΔΟΣ", "\u0301x\r\n\ny", "end"]
    tokens = tokenise(texts, keep_case)
    found = [[tokens.phrase(i, 1) for i in range(a, b)] for a, b in zip(tokens.starts, tokens.starts[1:])]
    assert found == [list(split(text, keep_case)) for text in texts]


@pytest.mark.parametrize(
    ("text", "mood", "subject", "verb"),
    [
        ("I have some problems.", "direct", "i", "other"),
        ("Well, can I ask you?", "yes_no_question", "i", "modal"),
        ("Let's discuss it Friday.", "suggestive", "third", "other"),
        ("how about monday", "suggestive", "other", "other"),
        ("Where are they?", "wh_question", "they", "be"),
        ("um go left", "imperative", "other", "other"),
        ("Don't worry.", "imperative", "other", "other"),
        ("We'll see.", "direct", "we", "future"),
        ("Okay.", "other", "other", "other"),
        ("?", "other", "other", "other"),
    ],
)
def test_grammar(text, mood, subject, verb):
    found = [values(name, said("you", text, "is"))[1] for name in ("u_mood", "u_subject", "u_verb")]
    assert found == [[mood], [subject], [verb]]


def test_another_language_is_one_file(tmp_path):
    path = tmp_path / "german.txt"
    path.write_text("wh: wo, wann\nsubject_i: ich\n$weekday: Montag Freitag\n")
    lexicon = Lexicon(False, *read_language(str(path)))
    assert values("u_mood", said("Wo denn", "Ich komme", "where"), lexicon) == [["wh_question"], ["direct"], ["other"]]
    assert lexicon.classed("montag") == "$weekday"


def test_related_words_share_a_stem_a_class_or_company():
    talk = said("walking on monday", "the knife", "walked", "friday", "a fork", "a fork")
    assert values("u_related", talk) == [["none"], ["none"], ["2"], ["3"], ["3"], ["4"]]


@pytest.mark.parametrize("seed", range(5))
def test_the_points_of_cues_add_up(seed):
    random = np.random.default_rng(seed)
    talk = said(*(" ".join(random.choice(list("abcde?"), random.integers(7))) for _ in range(60)))
    held = {name: values(name, talk) for name in SIGNAL_FEATURES}
    phrases = sorted({(name, phrase) for name, rows in held.items() for row in rows for phrase in row if phrase})
    cues = [Signal("xyz"[random.integers(3)], *own, int(random.integers(1, 20))) for own in phrases[seed::5]]
    found = [values(name, talk, Lexicon(signals=tuple(cues))) for name in ("u_signal", "u_signal2", "u_signal_lead")]
    for row, answer in enumerate(zip(*found)):
        sums = {cue.act: 0 for cue in cues}
        for cue in cues:
            sums[cue.act] += cue.points * (cue.phrase in held[cue.feature][row])
        ranked = sorted([("", 0), ("", 0), *sums.items()], key=lambda pair: -pair[1])
        gap = ranked[0][1] - ranked[1][1]
        lead = "slight" if gap < 10 else "fair" if gap < 20 else "clear" if gap < 35 else "strong"
        assert answer == ([ranked[0][0]], [ranked[1][0]], [lead])


def test_topic_and_turn():
    talk = [[("a", "red roses grow"), ("a", "roses wilt"), ("b", "the"), ("a", "tax forms")]]
    assert values("u_topic", talk) == [["shift"], ["same"], ["none"], ["shift"]]
    assert values("turn_position", talk) == [["1"], ["2"], ["1"], ["1"]]
    assert values("dialogue_end", talk) == [["4-10"], ["3"], ["2"], ["1"]]


def test_pause_and_overlap():
    times = [(0, 2), (1.8, 3), (3.1, 4), (6, 7), (None, None)]
    talk = [[{"speaker": "a", "text": "so", "start": start, "end": end} for start, end in times]]
    assert values("pause", talk) == [["unknown"], ["slight_overlap"], ["none"], ["long"], ["unknown"]]


def test_a_malformed_class_file_names_its_line(tmp_path):
    path = tmp_path / "classes.txt"
    path.write_text("# mine\ncolour: red green\nblue yellow\n")
    with pytest.raises(dialact.DialactError, match="line 3"):
        read_word_lists(path)


def test_a_registered_function_is_a_feature(tmp_path, monkeypatch):
    monkeypatch.setitem(FEATURES, "shouts", None)
    monkeypatch.setattr(registry, "_USERS", {"shouts"})
    dialact.register_feature("shouts", lambda utterance: utterance.text.isupper())
    (tmp_path / "t").write_text("da:A>B <- shouts:V@[0].")
    talk = [[("a", "no", "calm")] * 4 + [("a", "NO", "angry")] * 3]
    model = dialact.train(talk, method="list", templates=tmp_path / "t")
    assert oracles.acts_of(model, said("STOP", "stop")) == ["angry", "calm"]
    with pytest.raises(dialact.DialactError, match="built-in"):
        dialact.register_feature("u_mem", len)


def test_key_table_finds_exactly_its_keys():
    random = np.random.default_rng(0)
    for top in (50, 2**64 - 1):  # Small keys all share one bucket.
        keys = random.permutation(np.unique(random.integers(top, size=300, dtype=np.uint64)))
        known, asked = keys[: len(keys) // 2], random.choice(keys, 1000)
        found, positions = KeyTable(known).find(asked)
        assert found.tolist() == np.isin(asked, known).nonzero()[0].tolist()
        assert (known[positions] == asked[found]).all()
