import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import dialact
from dialact import DialactError
from dialact.corpus import Corpus
from dialact.features import FeatureFrame, Lexicon
from dialact.learn.monitor import Monitor
from dialact.options.training import TrainOptions
from dialact.rulebook.uncoded_roles import find_uncoded
from dialact.training.teaching import Course, course, embedding, kernel, teacher, transitions


def uncoded_from(corpus, row):
    return corpus.with_acts(corpus.table["act"].set(pl.Series(np.arange(len(corpus)) >= row), None))


def prepared(corpus, **options):
    return Course.of(corpus, TrainOptions.of(options)).prepared(Monitor()).data


def with_text(corpus, text):
    return replace(corpus, table=corpus.table.with_columns(text=text))


@pytest.fixture(scope="module")
def study(calls, held_out_calls):
    return uncoded_from(calls.followed_by(held_out_calls), 51)


@pytest.fixture(scope="module")
def taught(study):
    return dialact.train(study)


def test_uncoded_lines_help_on_real_talk(real_corpora):
    study, dev = (dialact.read(real_corpora / "maptask" / f"{name}.csv") for name in ("train", "dev"))
    study = uncoded_from(study.select(np.arange(25)), 300)
    alone = study.select(np.unique(study.dialogue_of_row[:300]))
    alone = Corpus(alone.table[:300], np.append(alone.starts[:-1], 300))
    assert dialact.train(study).evaluate(dev).accuracy > dialact.train(alone).evaluate(dev).accuracy + 0.025


def test_the_record_counts_only_peoples_codes(study, taught):
    assert (taught.training["utterances"], taught.training["taught"]) == ("51", str(len(study) - 51))
    assert (taught.act_counts, taught.uncoded, len(taught.seen)) == (study.act_counts, {}, study.n_dialogues)


def test_training_is_deterministic_and_the_file_stands_alone(study, taught, monkeypatch):
    assert dialact.train(study, jobs=2).to_text() == taught.to_text()
    monkeypatch.setattr("dialact.model.likeness._built_in", None)
    assert dialact.Model.from_text(taught.to_text()).predict(study).labels.equals(taught.predict(study).labels)


def test_other_languages_large_corpora_and_lists_are_not_taught(study, calls, monkeypatch):
    monkeypatch.setattr("dialact.model.likeness._built_in", None)
    backwards = with_text(study, pl.col("text").str.reverse())
    assert not any(data.taught for data in (prepared(backwards), prepared(calls), prepared(study, method="list")))
    monkeypatch.setattr(course, "MAX_CODED", 50)
    assert not prepared(study).taught


def test_a_teacher_that_does_not_help_on_held_out_codes_is_dropped(study, monkeypatch):
    noise = np.random.default_rng(0)
    monkeypatch.setattr(
        teacher,
        "_ridge_scores",
        lambda _, truth, fits, rows, several: [9 * noise.normal(size=truth[rows].shape) for _ in fits],
    )
    assert "taught" not in dialact.train(study).training


def test_a_folds_codes_never_reach_the_labels_that_judge_it(study, monkeypatch):
    monkeypatch.setattr(teacher, "_RULES_SHARES", (0.3,))
    before = prepared(study, unlabelled=study.select(np.arange(1)), method="list")
    held = before.taught.folds[0]
    acts = study.table["act"]
    changed = study.with_acts(acts.clone().scatter(held, acts[np.roll(held, 1)]))
    after = prepared(changed, unlabelled=study.select(np.arange(1)), method="list")
    assert np.array_equal(before.golds()[0][before.taught.rows], after.golds()[0][after.taught.rows])
    assert not np.array_equal(before.gold[before.taught.rows], after.gold[after.taught.rows])
    assert np.array_equal(before.is_human.nonzero()[0], np.arange(51))


def test_confidence_follows_peoples_codes_however_sure_the_teacher_is(calls, held_out_calls, tiny_encoder):
    acts = np.random.default_rng(0).choice(list("abcde"), len(calls)).tolist()
    model = dialact.train(uncoded_from(calls.with_acts(acts), 100), teacher=tiny_encoder)
    assert model.predict(held_out_calls).confidence.mean() < 0.35


@pytest.mark.parametrize("n_lines", [8, 35])
def test_a_few_lines_of_one_kind_give_no_high_confidence(calls, held_out_calls, n_lines):
    lines = calls.table.filter(pl.col("act").is_in(["thank", "bye", "greet"]))[:n_lines]
    model = dialact.train(Corpus(lines, np.array([0, n_lines])))
    assert model.predict(held_out_calls).confidence.mean() < 0.65


@pytest.mark.parametrize("method", ["weighted", "list", "committee"])
def test_a_single_act_so_far_gives_no_certainty(calls, held_out_calls, method):
    lines = calls.table.filter(pl.col("act") == "greet")[:6]
    model = dialact.Model.from_text(dialact.train(Corpus(lines, np.array([0, 6])), method=method).to_text())
    assert 0.5 < model.predict(held_out_calls).confidence.max() < 0.65
    assert model.live().add("Hello.").confidence == model.explain(held_out_calls, [0])[0].confidence < 0.65


def test_a_taught_list_is_about_as_sure_as_it_is_right(real_corpora):
    study, dev = (dialact.read(real_corpora / "maptask" / f"{name}.csv") for name in ("train", "dev"))
    model = dialact.train(
        uncoded_from(study.select([0, 1]), 300), unlabelled=study.select(np.arange(2, 25)), method="list"
    )
    assert "taught" in model.training and model.evaluate(dev).ece < 0.1


def test_the_embedding_finds_what_neighbours_depend_on_among_louder_noise():
    random, n = np.random.default_rng(0), 3000
    acts = (random.random(n) < 0.85).cumsum() % 2  # They mostly alternate.
    vectors = (random.normal(size=(n, 30)) * np.linspace(0.2, 1, 30)).astype(np.float32)
    vectors[:, 0] += acts
    frame = FeatureFrame([""] * n, ["a"] * n, np.array([0, n]), Lexicon(), (np.zeros(n), np.zeros(n)))
    found = embedding.contextual(frame, vectors, frame.rows)
    assert abs(np.corrcoef(found[:, 0], acts)[0, 1]) > 0.8 and np.isclose(np.square(found).sum(1).mean(), 1)


def test_neighbours_evidence_follows_the_coded_transitions_and_stops_at_an_edge():
    truth, n = np.eye(2, dtype=np.float32)[np.arange(44) % 2], 44
    frame = FeatureFrame([""] * n, ["a"] * n, np.array([0, 40, 43, 44]), Lexicon(), (np.zeros(n), np.zeros(n)))
    scores = np.array([[30, 0], [0, 0], [0, 0], [0, 0]], np.float32)
    found = transitions.neighbours_evidence(frame, scores, np.arange(40, 44), truth, np.arange(40))
    assert found[1, 1] - found[1, 0] > 1.5 and abs(found[2]).max() < 0.05 and not found[3].any()
    # A third act has no coded line, like one that only a codebook knows, so no neighbour speaks against it.
    scores, truth = np.pad(scores, ((0, 0), (0, 1)), constant_values=-9), np.pad(truth, ((0, 0), (0, 1)))
    assert not transitions.neighbours_evidence(frame, scores, np.arange(40, 44), truth, np.arange(40))[:, 2].any()


def test_beside_examples_the_same_words_look_the_same_in_any_context(calls):
    lines = uncoded_from(with_text(calls.select([0]), pl.lit("Okay, that is what we have.")), 0)
    frame = FeatureFrame.of(lines, Lexicon())
    for n_examples in (0, 5):
        [roots] = (
            v for v, w in kernel.Kernel.of(lines, frame, None, frame.rows, n_examples).views if w is kernel._ROOTS
        )
        assert np.allclose(roots, roots[0], atol=0.02) == bool(n_examples)


def test_context_rows_and_uncoded_roles_get_no_label(calls):
    is_caller = (calls.table["speaker"] == "caller").to_numpy()
    by_role = uncoded_from(calls.with_acts(calls.table["act"].set(pl.Series(is_caller), None)), 120)
    for study in (by_role, replace(by_role, is_context=is_caller)):
        data = prepared(study, unlabelled=study, method="list")
        assert set(data.corpus.table["speaker"][data.taught.rows]) == {"clerk"}
    assert dialact.train(by_role, unlabelled=calls, method="list").uncoded == {"speaker": ("caller",)}
    with pytest.raises(DialactError, match="--unlabelled was read without it"):
        dialact.train(study, unlabelled=calls)


def test_the_command_applies_only_to_unlabelled_files(scheduling, command, tmp_path):
    data = scheduling / "test.csv", "--unlabelled", scheduling / "train.csv", "--only", "speaker=clerk"
    assert command("train", *data, "--method", "list", "-o", tmp_path / "m")[0] == 0
    n_clerk = (dialact.read(scheduling / "train.csv").table["speaker"] == "clerk").sum()
    assert dialact.load(tmp_path / "m").training["taught"] == str(n_clerk)


def test_unlabelled_gives_weighted_rules_unless_a_papers_method_is_named():
    assert TrainOptions.of({"unlabelled": "new.csv"}).method == "weighted"
    assert TrainOptions.of({"unlabelled": "new.csv", "weak": "self"}).method == "list"


@pytest.mark.parametrize("method", ["weighted", "list"])
@pytest.mark.parametrize("several", [False, True])
def test_a_teacher_leaves_rules_that_need_no_encoder(calls, held_out_calls, tiny_encoder, method, several, monkeypatch):
    def coded(corpus):
        is_question = pl.col("text").str.ends_with("?")
        own = pl.when(pl.col("act").is_in(["suggest", "ask"])).then("act").otherwise(pl.lit("other"))
        acts = corpus.table.select(pl.when(is_question).then(own + "; question").otherwise(own)).to_series()
        return replace(corpus.with_acts(acts), several=True) if several else corpus

    study = uncoded_from(coded(calls), 100)
    text = dialact.train(study, teacher=tiny_encoder, method=method).to_text()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    model = dialact.Model.from_text(text)
    assert (bool(model.codes), model.training["taught"], model.training["utterances"]) == (several, "144", "100")
    assert model.evaluate(coded(held_out_calls)).accuracy > 0.6
    assert method != "list" or sum(rule.counts.n_decided for rule in model.parts[0].rules) <= 100


def test_the_real_small_encoder_teaches_and_an_update_keeps_it(calls, held_out_calls, small_encoder):
    model = dialact.train(uncoded_from(calls, 36), teacher="small")
    assert model.evaluate(held_out_calls).accuracy > 0.7
    assert dialact.update(model, uncoded_from(calls, 60)).training["teacher"] == "small"
    assert "teacher" not in dialact.update(model, calls).training


def test_a_teacher_says_that_it_needs_uncoded_lines(calls):
    with pytest.raises(DialactError, match="Add uncoded transcripts"):
        dialact.train(calls, teacher="small")


def test_the_kernel_equals_a_slow_one(calls):
    lines, random = calls.select(np.arange(2)), np.random.default_rng(0)
    frame = FeatureFrame.of(lines, Lexicon())
    fast = kernel.Kernel.of(lines, frame, random.normal(size=(len(lines), 8)), frame.rows, 0)
    views = [(v if isinstance(v, np.ndarray) else v.toarray(), weights) for v, weights in fast.views]
    setting, speakers, dialogues = fast.setting.toarray(), frame.speakers, [*frame.dialogues, -1]

    def slow(a, b):
        same = speakers[a] == speakers[b]
        total = sum(w.linear * v[a] @ v[b] + w.gaussian * np.exp(-np.square(v[a] - v[b]).sum() / 2) for v, w in views)
        total = total * (1 + kernel._SAME_SPEAKER * same) + kernel._SETTING * (same + setting[a] @ setting[b])
        for step in (-1, 1):
            if dialogues[a + step] == dialogues[a] and dialogues[b + step] == dialogues[b]:
                is_alike = (speakers[a + step] == speakers[a]) == (speakers[b + step] == speakers[b])
                total += is_alike * sum((w.before, w.after)[step > 0] * v[a + step] @ v[b + step] for v, w in views)
        return total

    rows, columns = frame.rows, frame.rows[::3]
    assert np.allclose(fast.matrix(rows, columns), [[slow(a, b) for b in columns] for a in rows], atol=1e-3)


def test_a_codebook_alone_gives_a_model_with_definitions(scheduling, calls, held_out_calls):
    model = dialact.train(uncoded_from(calls, 0), codebook=scheduling.parent / "codebook.csv")
    model = dialact.Model.from_text(model.to_text())
    result = model.evaluate(held_out_calls)
    assert result.accuracy > 0.55 and model.definitions["bye"] == "Closes the call."
    assert (model.training["utterances"], sum(model.act_counts.values())) == ("0", 0)
    updated = dialact.update(model, uncoded_from(calls, 5))
    assert updated.definitions == model.definitions and updated.evaluate(held_out_calls).accuracy > 0.5


def test_a_codebook_supplies_codes_that_no_line_has_yet(scheduling, calls, held_out_calls):
    study = calls.with_acts(calls.table["act"].replace({"thank": None}).str.to_uppercase())
    model = dialact.train(uncoded_from(study, 100), codebook=scheduling.parent / "codebook.csv")
    assert model.definitions["BYE"] == "Closes the call." and "bye" not in model.acts
    assert model.evaluate(held_out_calls).acts["thank"].recall > 0.5


@pytest.mark.parametrize(
    ("rows", "n_coded", "message"), [("x,,Yes\ny,,No", 50, "Spell them alike"), ("x,,Yes\ny,,", 0, "two codes or more")]
)
def test_a_codebook_that_cannot_serve_is_refused(calls, tmp_path, rows, n_coded, message):
    (tmp_path / "codes.csv").write_text(f"code,definition,examples\n{rows}\n")
    with pytest.raises(DialactError, match=message):
        dialact.train(uncoded_from(calls, n_coded), codebook=tmp_path / "codes.csv")


def test_crossval_says_whether_held_out_text_was_seen(calls, held_out_calls, tmp_path):
    apart, again = (dialact.crossval(held_out_calls, folds=2, unlabelled=data) for data in (calls, held_out_calls))
    assert "held_out_text=unseen" in apart.settings and not apart.warnings
    assert "held_out_text=seen-uncoded" in again.settings and "holds 5 of the held-out" in again.warnings[0]
    quoted = held_out_calls.table.filter(pl.col("text").str.len_chars() > 35)[:2]
    quoted.select(code="act", examples="text").write_csv(tmp_path / "codes.csv")
    (warning,) = dialact.crossval(held_out_calls, folds=2, codebook=tmp_path / "codes.csv").warnings
    assert warning.startswith("2 of the 56 held-out lines are examples")


def test_every_built_in_act_has_a_definition():
    assert set(dialact.load().definitions) == set(dialact.load().acts)


@pytest.mark.parametrize(("n_lines", "expected"), [(150, {}), (900, {"speaker": ("student",)})])
def test_a_role_that_a_few_scattered_codes_miss_is_still_coded(n_lines, expected):
    speakers = np.random.default_rng(0).permutation(["Student"] * n_lines + ["Teacher"] * 2000)
    acts = np.where((speakers == "Teacher") & (np.arange(len(speakers)) % 20 == 0), "ask", "")
    assert find_uncoded(dialact.read({"speaker": speakers, "text": ["Why?"] * len(acts), "act": acts})) == expected
