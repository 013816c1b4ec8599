"""What the page shows in a browser: its figures, and its layout wide, narrow and printed."""

import re

import polars as pl
import pytest
from browser import NARROW, WIDE, chromium, page  # noqa: F401
from web.pages import CURRENT, click, expect, is_in_view, open_in_order, press, says, shown
from web.servers import command_running, open_session, teach

from dialact.web.review.sample import Plan

# ruff: noqa: F811


def write_talk(path, n):
    """With no column of dialogues, the file's name is the dialogue's. `RULES` has two lines in three right."""
    path.write_text("speaker,text\n" + "".join(f"A,Line {i}{'?.'[i % 3 > 0]}\n" for i in range(n)))
    return path


GOLD = ["ask", "inform", "thank"] * 200


@pytest.mark.parametrize("event", ["append", "rename", "skip"])
def test_the_accuracy_stays_or_the_page_says_why_not(page, tmp_path, event):
    path = write_talk(tmp_path / "talk.csv", 150)
    with open_session(path) as session:
        drawn = session.ledger.sample.rows[:20].tolist()
        teach(session, drawn, GOLD)
    figure = f"Model {sum(row % 3 < 2 for row in drawn) / 20:.0%} right"
    if event == "append":
        write_talk(path, 300)
    if event == "rename":
        path = path.rename(tmp_path / "other.csv")
        session.store.path.rename(tmp_path / "other.csv.review.sqlite")
    with shown(page, path):
        expect(page.locator("#accuracy")).to_contain_text(figure)
        expect(page.locator("#accuracy-basis")).to_contain_text("on 20 of")
        if event == "skip":
            click(page, "Random sample")
            press(page, "s", "1", "1")
            expect(page.locator("#accuracy-basis")).to_contain_text("on 22 of")
        reason = r"It lacks \d+ drawn lines? that you skipped or that the file has gained"
        expect(page.locator("#notices")).to_have_text("" if event == "rename" else re.compile(reason))


def test_a_file_renamed_without_its_database_is_noticed(page, tmp_path):
    with open_session(path := write_talk(tmp_path / "talk.csv", 10)):
        renamed = path.rename(tmp_path / "other.csv")
    with command_running("review", renamed, "--labels", "a,b") as (_, url):
        open_in_order(page, url)
        expect(page.locator("#notices")).to_contain_text("give --database 'talk.csv.review.sqlite'")


def test_a_coded_file_gives_the_models_accuracy_and_what_is_left_to_check(page, tmp_path):
    path = write_talk(tmp_path / "talk.csv", 300)
    table = pl.read_csv(path).with_columns(act=pl.Series(GOLD[:300]))
    table.write_csv(path)
    with shown(page, path):
        expect(page.locator("#accuracy")).to_have_text("Model 67% right (61% to 72%)")
        expect(page.locator("#accuracy-basis")).to_have_text("on 300 lines coded in the file")
    table.with_columns(act=pl.Series(GOLD[:150] + [None] * 150)).write_csv(path)
    with shown(page, path):
        click(page, "Progress")
        tiles = page.locator("#figures b")
        expect(tiles).to_have_text(
            ["150 of 300 lines", re.compile("67%"), re.compile("8[2-5]% right"), re.compile(r"about [4-7]\d more")]
        )
        page.fill("#target", "70")
        expect(tiles.last).to_have_text("no more lines")


def test_speakers_are_told_apart_and_a_long_turns_end_shows(page, tmp_path):
    texts = ["So " + "on and " * 2000 + "the very end.", "Is that so?"]
    pl.DataFrame({"speaker": ["Interviewer 1", "Interviewer 2"], "text": texts}).write_csv(path := tmp_path / "a.csv")
    with shown(page, path, "da:_>ask <- u_mem:end@[-1]."):
        press(page, "j")
        expect(page.locator("#lines mark")).to_have_text("end")
        for size in (WIDE, NARROW):
            page.set_viewport_size(size)
            drawn_before = page.query_selector(CURRENT)
            press(page, "j")
            page.wait_for_function("line => !line.isConnected", arg=drawn_before)
            page.wait_for_selector("#why:not(.stale)")
            assert page.eval_on_selector_all(".speaker", "all => all.every(e => e.scrollWidth <= e.clientWidth)")
            assert is_in_view(page, "#lines mark") and is_in_view(page, f"{CURRENT} .speaker")


@pytest.mark.parametrize("width", [420, 1280])
def test_the_next_line_and_its_suggestion_stay_in_view_with_41_acts(page, uncoded, width):
    acts = [f"act number {i}" for i in range(41)]
    rules = "da:_>'act number 0'.\nda:_>'act number 40' <- dialogue_position:3@[0]."
    page.set_viewport_size({"width": width, "height": 700})
    with shown(page, uncoded, rules, labels=acts, plan=Plan(each=0)):
        for n, (clicked, suggested) in enumerate([(39, 0), (2, 40), (38, 0)], 1):
            page.click(f'[data-act="{acts[clicked]}"]')
            says(page, f"Saved line {n}")
            expect(page.locator("#acts .picked bdi")).to_have_text(acts[suggested])
            assert all(is_in_view(page, part) for part in (CURRENT, "#verdict .big", "#accept", "#acts .picked"))


def test_print_shows_all_of_the_view_and_marks_where_it_ends(page, tmp_path):
    with shown(page, write_talk(tmp_path / "talk.csv", 60)):
        page.emulate_media(media="print")
        assert page.eval_on_selector("#lines", "box => box.scrollHeight <= box.clientHeight")
        expect(page.get_by_text("Later lines")).to_be_visible()
        expect(page.locator("aside")).to_be_hidden()
        press(page, "d")
        expect(page.locator("#entries h3")).to_have_text(["inform", "ask", "thank"])
        expect(page.locator("#lines")).to_be_hidden()


def test_markup_shows_as_text_and_fits_a_narrow_window(page, tmp_path):
    script, image = "<script>alert(1)</script>", "<img src=x onerror=alert(1)>"
    path = tmp_path / f"<script>{image}.csv"
    texts = [f"🙂 {script} far {'long' * 60}", image]
    pl.DataFrame({"dialogue": image, "speaker": script, "text": texts}).write_csv(path)
    page.set_viewport_size(NARROW)
    with shown(page, path, f"da:_>'{script}' <- u_mem:far@[0].", labels=[image]):
        expect(page.locator(f"{CURRENT} mark")).to_have_text("far")
        expect(page.locator("#lines .text")).to_have_text(texts)
        expect(page.locator("#files")).to_have_text(path.name)
        expect(page.locator("#acts bdi")).to_have_text([image, script])
        for selector in (f"{CURRENT} .speaker", f"{CURRENT} .chip", "#verdict", "#why"):
            expect(page.locator(selector)).to_contain_text(script)
        press(page, "m")
        page.keyboard.insert_text(image)
        press(page, "Enter")
        expect(page.locator(".note")).to_have_text(image)
        for name, box in [
            ("Search", "#results"),
            ("Go to", "#dialogues"),
            ("Codebook", "#codebook"),
            ("rule", "#trial"),
        ]:
            click(page, name)
            expect(page.locator(box)).to_contain_text(image)
            assert (page.locator("script").count(), page.locator("img").count()) == (1, 1)
            assert page.eval_on_selector_all(
                f"html, main, #lines, .body, {box}", "all => all.every(e => e.scrollWidth <= e.clientWidth)"
            )
            press(page, "Escape")
