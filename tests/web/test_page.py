"""Deciding lines in a browser: nothing is decided unseen, and nothing is lost."""

import polars as pl
import pytest
from browser import chromium, page  # noqa: F401
from web.pages import CURRENT, click, expect, find, open_in_order, press, says, settle, shown
from web.servers import RULES, command_running, decided

from dialact.web.review.sample import Plan

# ruff: noqa: F811


def test_accept_correct_undo_and_export_from_the_keyboard(page, short):
    source, model, requests = short.read_text(), short.with_name("own.rules"), []
    model.write_text(RULES)
    page.on("request", lambda request: requests.append(request.url))
    with command_running("review", short, "-m", model) as (_, url):
        open_in_order(page, url)
        expect(page.locator("#why")).to_contain_text("change any act to ask")
        expect(page.locator(f"{CURRENT} mark")).to_have_text("?")
        press(page, "Enter")
        says(page, "Saved line 1 in dialogue “3” as ask.")
        find(page, "THA", "Enter")
        says(page, "Saved line 2")
        press(page, "s")
        find(page, "bye", "Enter")
        says(page, "No act has that name")
        press(page, "ArrowDown", "Enter")
        expect(page.locator(".chip.decided")).to_have_text(["ask", "thank", "bye"])
        press(page, "Enter")
        expect(page.locator("#progress")).to_have_text("4 decided, 0 left")
        page.reload()
        expect(page.locator("#verdict")).to_contain_text("Finished")
        press(page, "u")
        expect(page.locator("#progress")).to_have_text("3 decided, 1 left")
        expect(page.locator(CURRENT)).to_contain_text("Many thanks.")
        press(page, "e")
        says(page, "short-reviewed.csv")
    assert pl.read_csv(short.with_name("short-reviewed.csv"))["reviewed_act"].to_list() == ["ask", "thank", None, "bye"]
    assert (short.read_text(), model.read_text()) == (source, RULES)
    assert all(request.startswith(url) for request in requests)


def test_from_nothing_to_a_model_that_no_typed_word_can_lose(page, uncoded, gold):
    labels = list(dict.fromkeys(gold))[:10]
    with shown(page, uncoded, None, labels=labels) as session:
        expect(page.locator("#accuracy")).to_have_text("No model yet")
        press(page, *("1234567890"[labels.index(act)] for act in gold[:40]), "r")
        expect(page.locator("#message")).to_contain_text("Retrained on", timeout=240_000)
        assert decided(session)[:40] == gold[:40]
        assert (session.suggested[40:] == pl.Series(gold[40:])).mean() > 0.3

        before = session.suggestions, session.store.entries(), list(uncoded.parent.iterdir())
        for word in ("bad", "use", "exercise 12", "just", "sure", "Really"):
            page.click("#progress")
            page.keyboard.type(f"{word}\n", delay=20)
            says(page, "that word did nothing")
        page.wait_for_timeout(500)
        assert (session.suggestions, session.store.entries(), list(uncoded.parent.iterdir())) == before

        click(page, "Progress")
        click(page, "Go back to the starting model")
        expect(page.locator("#accuracy")).to_have_text("No model yet")
        click(page, "Use the retrained model again")
        says(page, "Changed the model")
        expect(page.locator("#accuracy")).not_to_have_text("No model yet")
        assert session.suggested.equals(before[0].acts)


def test_undo_is_of_the_line_that_was_gone_to_and_can_be_redone(page, short):
    with shown(page, short) as session:
        press(page, *"3123")
        expect(page.locator("#progress")).to_contain_text("4 decided")
        page.get_by_text("Is it far?").first.click()
        expect(page.locator(CURRENT)).to_contain_text("Is it far?")
        click(page, "Undo")
        says(page, "Undid line 1")
        assert decided(session) == [None, "inform", "ask", "thank"]
        press(page, "Control+z")
        says(page, "Undid line 4")
        press(page, "Shift+U")
        says(page, "Redid line 4")
        click(page, "Redo")
        says(page, "Redid line 1")
        assert decided(session) == ["thank", "inform", "ask", "thank"]


@pytest.mark.parametrize("selector", ["#accept", '[data-act="ask"]'])
def test_a_double_click_is_one_decision(page, short, selector):
    with shown(page, short) as session:
        page.dblclick(selector, delay=60)
        settle(page)
        assert decided(session) == ["ask", None, None, None]


def test_a_held_key_accepts_one_line_and_a_digit_after_the_last_line_nothing(page, short):
    with shown(page, short) as session:
        for _ in range(3):
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        settle(page)
        assert decided(session) == ["ask", None, None, None]
        press(page, *"1112", "Enter")
        settle(page)
        assert decided(session) == ["ask", "inform", "inform", "inform"]


def test_accept_takes_the_act_that_the_finder_highlights(page, short):
    with shown(page, short) as session:
        find(page, "k", "ArrowDown")
        expect(page.locator("#acts .picked bdi")).to_have_text("thank")
        click(page, "Accept")
        says(page, "as thank")
        assert decided(session)[0] == "thank"


def test_the_finder_leaves_an_input_methods_keys_alone(page, short):
    with shown(page, short, labels=["質問", "質疑"]) as session:
        method = page.context.new_cdp_session(page)
        press(page, "/")
        method.send("Input.imeSetComposition", {"text": "質", "selectionStart": 1, "selectionEnd": 1})
        expect(page.locator("#acts .picked bdi")).to_have_text("質問")
        for key in ("ArrowDown", "Enter", "Escape"):
            page.dispatch_event("#finder", "keydown", {"key": key, "isComposing": True})
        method.send("Input.insertText", {"text": "質疑"})
        # Safari ends the composition first, and then sends its Enter.
        page.dispatch_event("#finder", "keydown", {"key": "Enter", "keyCode": 229})
        expect(page.locator("#finder")).to_have_value("質疑")
        press(page, "Enter")
        settle(page)
        assert decided(session) == ["質疑", None, None, None]


@pytest.mark.parametrize("arrives", [True, False])
def test_undo_after_a_lost_reply_touches_no_earlier_decision(page, short, arrives):
    # Chromium takes a moment to start intercepting, and lets a request through meanwhile. So it starts before the page.
    page.route("**/no-such-address", lambda route: route.abort())
    with shown(page, short) as session:
        press(page, "2")
        says(page, "Saved line 1")
        page.route("**/api/decisions", lambda route: (arrives and route.fetch(), route.abort()))
        with page.expect_event("requestfailed"):
            press(page, "3")
        says(page, "does not answer")
        page.unroute("**/api/decisions")
        assert decided(session)[1] == ("thank" if arrives else None)
        click(page, "Undo")
        says(page, "Undid line 2" if arrives else "never saved")
        assert decided(session) == ["ask", None, None, None]


def test_two_tabs_lose_nothing_and_leave_each_others_scrolling_alone(page, uncoded):
    page.set_viewport_size({"width": 1280, "height": 400})
    with shown(page, uncoded, plan=Plan(each=0)) as session:
        other = page.context.new_page()
        # As in a tab in the background, which asks for no news.
        other.add_init_script("Object.defineProperty(document, 'hidden', { value: true })")
        open_in_order(other, page.url)
        press(page, "3")
        says(page, "Saved line 1")
        page.eval_on_selector("#lines", "box => box.scrollTop = 120")
        press(other, "1")
        says(other, "Another tab set this line to 'thank'")
        press(other, *"jj1")
        expect(page.locator("#progress")).to_contain_text("2 decided")
        assert page.eval_on_selector("#lines", "box => box.scrollTop") == 120
        click(page, "Undo")
        says(page, "Undid line 1")
        assert decided(session)[:4] == [None, None, "inform", None]
        other.close()


def test_several_codes_are_switched_on_and_off(page, short):
    with shown(page, short, None, labels=["ask", "thank", "close"]) as session:
        click(page, "Codebook")
        page.get_by_label("A line can have several codes").check()
        says(page, "Digits now switch")
        press(page, "Escape", "Enter")
        says(page, "Choose codes")
        expect(page.locator("#verdict")).to_contain_text("Not coded yet")
        press(page, *"3212", "!")
        says(page, "Flagged")
        expect(page.locator('#acts [aria-pressed="true"] bdi')).to_have_text(["ask", "close"])
        assert decided(session) == [None] * 4
        press(page, "Enter", "-")
        says(page, "line 2 in dialogue “3” as no code applies")
        page.click('[data-act="thank"]')
        click(page, "Save")
        says(page, "as thank")
        press(page, "3", "k")
        says(page, "without saving its codes")
        assert decided(session) == ["ask; close", "(none)", "thank", None]


def test_context_takes_no_decision(page, short):
    with shown(page, short, reading={"only": ("speaker=Ann",)}) as session:
        press(page, "Enter")
        expect(page.locator(CURRENT)).to_contain_text("Many thanks.")
        press(page, "k", "1")
        says(page, "--only left this line out")
        expect(page.locator("#progress")).to_have_text("1 decided, 2 left")
        expect(page.locator("#lines .context")).to_have_text("2BoNot very.")
        assert decided(session) == ["ask", None, None, None]
