import gzip
import re
from base64 import b64decode

import polars as pl
import pytest
from browser import NARROW, chromium, page  # noqa: F401

import dialact
from dialact import DialactError
from dialact.model import Model

MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.fixture(scope="module")
def model(calls):
    return dialact.train(calls, method="list")


@pytest.fixture
def opened(page, tmp_path):  # noqa: F811
    """Writes a report and opens it. It may ask for no other file."""
    requests, path = [], tmp_path / "report.html"
    page.on("request", lambda request: requests.append(request.url))

    def open_report(data, **options):
        dialact.write_report(data, path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    assert set(requests) == {path.as_uri()}


def test_a_reader_follows_a_confusion_a_rule_and_a_timeline(opened, model, held_out_calls):
    view, result = opened(held_out_calls, model=model), model.evaluate(held_out_calls)
    assert view.inner_text("#accuracy") == f"{result.accuracy:.1%}"
    assert (view.locator("svg polyline").count(), view.locator(".warning").count()) == (3, 0)
    assert "that the model was not trained on" in view.inner_text("#methods blockquote")

    coded, predicted, n = result.confusions[-1]
    view.get_by_role("button", name=f"Coded {coded}, predicted {predicted}:").click()
    texts = held_out_calls.table.filter(model.predict(held_out_calls).labels == predicted, act=coded)["text"]
    assert view.locator("#cell li").count() == n
    assert all(text in view.inner_text("#cell") for text in texts)
    view.locator("#cell .example").first.click()
    assert f"coded {coded}" in view.inner_text("#transcript [aria-current]")
    view.keyboard.press("Escape")

    view.fill("#rules input", predicted)
    n_named = sum(predicted in dialact.rules.format_rule(rule) + model.describe(rule) for rule in model.rules)
    assert view.inner_text("#rules output") == f"{n_named} of {len(model.rules)} rules"
    view.locator("#rules summary").first.click()
    assert view.inner_text("#rules details[open] code").startswith("da:")

    view.fill("#timelines input", "call23")
    view.click("#timelines canvas")
    assert view.inner_text("#transcript h3") == "call23"
    view.click("#transcript .close")
    view.set_viewport_size(NARROW)
    assert view.evaluate("document.documentElement.scrollWidth") == NARROW["width"]


def test_markup_shows_as_text_everywhere(opened, tmp_path):
    path = tmp_path / "<img src=x onerror=alert(3)>.csv"
    rows = {"dialogue": "d", "speaker": "s", "text": "t", "act": "a"}
    pl.DataFrame({name: [letter + MARKUP] * 2 for name, letter in rows.items()}).write_csv(path)
    view = opened(path, model=Model.from_text(f"da:_>'a{MARKUP}'."))
    view.click("#rules summary")
    view.click("#cell .example >> nth=0")
    assert all(letter + MARKUP in view.inner_text("#transcript") for letter in rows.values())
    assert all("a" + MARKUP in view.inner_text(part) for part in ("#acts", "#matrix", "#rules ol", "#legend"))
    assert path.name in view.inner_text("header")
    assert (view.locator("img").count(), view.locator("script").count()) == (0, 2)


def test_uncoded_data_gets_rules_and_timelines_but_no_scores(opened, model, scheduling):
    view = opened(scheduling / "new.csv", model=model)
    assert (view.locator("#scores").count(), view.locator("canvas").count()) == (0, 1)
    assert "was not measured" in view.inner_text("#methods")


def test_scores_on_training_data_say_so(model, calls, tmp_path):
    (warning,) = dialact.write_report(calls, tmp_path / "r.html", model=model)
    text = (tmp_path / "r.html").read_text("utf-8")
    assert warning[1:] in text
    assert "overstate its accuracy" in re.search("<blockquote>.*</blockquote>", text)[0]


def test_without_a_model_the_scores_are_cross_validated_and_text_can_stay_out(calls, tmp_path):
    pages = []
    for with_text in (True, False, False):
        dialact.write_report(calls, tmp_path / "r.html", method="list", folds=2, with_text=with_text)
        text = (tmp_path / "r.html").read_text("utf-8")
        pages.append(text + gzip.decompress(b64decode(re.search('octet-stream">(.*?)<', text)[1])).decode())
    assert f"accuracy was {dialact.crossval(calls, method='list', folds=2).accuracy:.1%}" in pages[0]
    for private in ("dental practice", "call01", "train.csv"):
        assert (private in pages[0], private in pages[1]) == (True, False)
    assert pages[1] == pages[2]


def test_a_report_is_not_written_over_a_table(model, calls, tmp_path):
    with pytest.raises(DialactError, match="HTML"):
        dialact.write_report(calls, tmp_path / "codes.csv", model=model)
