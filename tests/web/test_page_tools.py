"""The page's tools in a browser: search, the codebook, memos, rules and units."""

import polars as pl
from browser import chromium, page  # noqa: F401
from firefox import BACKSPACE, ENTER, ESCAPE, firefox  # noqa: F401
from web.pages import CURRENT, click, expect, find, is_in_view, press, says, shown
from web.servers import RULES, decide, decided, reviewing

from dialact.formats.codebook import Entry
from dialact.web.review.sample import Plan

# ruff: noqa: F811


def test_search_filter_go_through_and_decide_all(page, uncoded):
    with shown(page, uncoded, plan=Plan(each=0)) as session:
        table = session.corpus.table.with_row_index()
        rows = table.filter(pl.col("text").str.contains(r"(?i)\bthank"))["index"].to_list()
        press(page, "f")
        page.keyboard.type("THANK*")
        expect(page.locator("#n-found")).to_have_text(f"{len(rows)} lines found")
        expect(page.locator("#results mark")).to_have_count(len(rows))
        press(page, "Enter", "2")
        expect(page.locator(CURRENT)).to_have_attribute("data-line", str(rows[1]))

        click(page, "Decide all")
        page.get_by_role("radio", name="thank").check()
        click(page, f"Decide {len(rows) - 1} lines")
        says(page, "One undo")
        assert [decided(session)[row] for row in rows] == ["ask", *["thank"] * (len(rows) - 1)]
        click(page, "Undo")
        says(page, f"Undid {len(rows) - 1} lines")
        assert session.ledger.is_decided.nonzero()[0].tolist() == rows[:1]

        n_asked = (session.ledger.known_acts().fill_null(session.suggested) == "ask").sum()
        for name, value, n in [
            ("state", "decided", 1),
            ("act", "ask", n_asked),
            ("speaker", "clerk", (table["speaker"] == "clerk").sum()),
            ("disagrees", True, 1),
            ("most", "1", 0),
        ]:
            click(page, "Clear")
            expect(page.locator("#n-found")).to_have_text(f"{len(table)} lines found")
            field = page.locator(f'#filters [name="{name}"]')
            {"disagrees": field.set_checked, "most": field.fill}.get(name, field.select_option)(value)
            expect(page.locator("#n-found")).to_have_text(f"{n} line{'s' * (n != 1)} found")


def test_go_to_a_dialogue_and_back(page, uncoded):
    with shown(page, uncoded) as session:
        last = session.corpus.table["dialogue"][-1]
        press(page, "j", "j")
        expect(page.locator(f"{CURRENT} .position")).to_have_text("3")
        press(page, "g")
        page.keyboard.type(f"{last.upper()}\n")
        expect(page.locator("#dialogue bdi")).to_have_text(last)
        press(page, "Backspace")
        expect(page.locator(CURRENT)).to_have_attribute("data-line", "2")


def test_the_codebook_is_at_hand_and_a_mistyped_act_can_go(page, short):
    book = [Entry("ask", "Wants an answer.", ("How so?",)), Entry("thank", "Shows gratitude.")]
    with shown(page, short, book=book) as session:
        expect(page.locator("#definition")).to_have_text("ask Wants an answer.How so?")
        page.hover('#acts [data-act="thank"]')
        expect(page.locator("#definition")).to_contain_text("Shows gratitude.")
        find(page, "aks", "ArrowDown", "Enter")
        says(page, "as aks")
        click(page, "Codebook")
        entry = '#entries [data-act="aks"]'
        expect(page.locator(f"{entry} q")).to_have_text("Is it far?")
        click(page, "Edit", entry)
        click(page, "Remove", entry)
        expect(page.locator("#codebook .message")).to_contain_text("Merge it")
        page.get_by_label("Merge into").select_option("ask")
        click(page, "Merge", entry)
        says(page, "Merged aks into ask")
        click(page, "Edit", '#entries [data-act="ask"]')
        page.get_by_label("Name", exact=True).fill("question")
        page.get_by_label("Definition").fill("Seeks a fact.")
        click(page, "Save", "#entries")
        expect(page.locator('#entries [data-act="question"] p')).to_have_text("Seeks a fact.")
        click(page, "Edit", '#entries [data-act="thank"]')
        click(page, "Remove", "#entries")
        expect(page.locator("#acts bdi")).to_have_text(["question", "inform"])
        page.locator("#retired .kept", has_text="thank").get_by_role("button").click()
        expect(page.locator("#acts bdi")).to_have_text(["question", "thank", "inform"])
        assert decided(session)[0] == "question"


def test_a_key_that_still_goes_to_a_closed_dialog_is_a_shortcut(page, short):
    with shown(page, short):
        page.locator("#memo-text").dispatch_event("keydown", {"key": "!"})
        says(page, "Flagged line 1")


def test_a_memo_and_a_flag_reach_the_export(page, short):
    with shown(page, short):
        press(page, "j", "m")
        page.keyboard.type("Ask Kim, 2 readings\n")
        says(page, "Saved the memo on line 2")
        press(page, "!")
        expect(page.locator(f"{CURRENT} .note")).to_have_text("⚑ Flagged Ask Kim, 2 readings")
        click(page, "Export")
        says(page, "Wrote")
    table = pl.read_csv(short.with_name("short-reviewed.csv"))["reviewed_act", "reviewed_memo", "reviewed_flag"]
    assert table.rows()[:2] == [(None, None, None), (None, "Ask Kim, 2 readings", "yes")]


def test_selected_words_make_a_rule_that_is_tried_and_kept_once(page, uncoded):
    page.set_viewport_size({"width": 1280, "height": 480})
    with shown(page, uncoded, labels=["%"], plan=Plan(each=0)) as session:
        decide(session, 1, "%")
        expect(page.locator("#why h3")).to_be_visible()
        page.locator("#lines .text").nth(1).dblclick(position={"x": 8, "y": 10})
        click(page, "Make a rule")
        expect(page.locator('#rule-words [aria-pressed="true"]')).to_have_text("I'd")
        expect(page.locator("#rule-act")).to_have_value("%")
        expect(page.locator(".sentence")).to_contain_text('contains "i\'d"')
        expect(page.locator(".tiles .fixes b")).to_have_text("1")
        page.click("#notation summary")
        assert page.eval_on_selector("#trial .body", "box => box.scrollHeight > box.clientHeight")
        assert is_in_view(page, "#keep") and session.suggested[1] != "%"
        click(page, "Keep this rule")
        expect(page.locator("#kept code")).to_have_text("da:_>'%' <- u_phrase:'i''d'@[0].")
        assert session.suggested[1] == "%"
        for _ in range(2):
            page.locator("#rule-words .word").first.click()
        expect(page.locator("#effects")).to_contain_text("You already keep this rule")
        expect(page.locator("#keep")).to_be_disabled()

        page.fill("#rule", "da:_>thnk.")
        expect(page.locator("#effects")).to_contain_text("Did you mean 'thank'?")
        click(page, "Remove", "#kept")
        expect(page.locator("#kept")).to_be_empty()


def test_split_and_join(page, short):
    with shown(page, short, plan=Plan(each=0)) as session:
        click(page, "Split or join")
        expect(page.locator("#join-obstacle")).to_have_text("This line opens its dialogue.")
        press(page, "ArrowRight", "Enter")
        expect(page.locator("#lines .chip")).to_have_text(["inform", "ask", "inform", "thank", "inform"])
        page.get_by_text("Bye now.").click()
        click(page, "Split or join")
        click(page, "Join this line")
        expect(page.locator("#lines .text")).to_have_text(["Is it", "far?", "Not very.", "Many thanks. Bye now."])
        press(page, "Enter")
        says(page, "Saved line 4")
        assert decided(session) == [None, None, None, "thank"]
        press(page, *["Control+z"] * 3)
        expect(page.locator("#lines .text")).to_have_text(["Is it far?", "Not very.", "Many thanks.", "Bye now."])


def test_the_main_flows_in_firefox(firefox, short):
    with reviewing(short, RULES) as (session, client):
        firefox.call("WebDriver:Navigate", url=str(client.base_url))
        firefox.expect("#verdict", "Suggested")
        firefox.click('[data-order="transcript"]')
        firefox.expect("#why", "change any act to ask")
        firefox.press(f"{ENTER}/tha{ENTER}")
        firefox.expect("#message", "line 2 in dialogue “3” as thank")
        firefox.press(f"{BACKSPACE}u")
        firefox.expect("#message", "Undid line 2")
        firefox.click("#redo")
        firefox.expect("#message", "Redid line 2")
        firefox.press(f"mUnsure{ENTER}")
        firefox.expect(f"{CURRENT} .note", "Unsure")

        firefox.press("fnow")
        firefox.expect("#results mark", "now")
        firefox.expect("#n-found", "1 line")
        firefox.click("#decide-all")
        firefox.click('#bulk-acts [value="inform"]')
        firefox.click("#bulk-save")
        firefox.expect("#progress", "3 decided")
        firefox.click('[data-key="t"]')
        firefox.click("#rule-words .word")
        firefox.expect(".sentence", "bye")
        firefox.click("#keep")
        firefox.expect("#kept", "u_phrase:bye")
        firefox.press(ESCAPE)
        firefox.click('[data-key="x"]')
        firefox.click("#join:enabled")
        firefox.expect(CURRENT, "Many thanks. Bye now.")
        firefox.click('[data-key="d"]')
        firefox.expect("#entries", "Is it far?")
        firefox.press(f"{ESCAPE}e")
        firefox.expect("#message", "Wrote")
        assert firefox.evaluate("return document.documentElement.scrollHeight <= innerHeight")
        assert decided(session) == ["ask", "thank", None]
        firefox.call("WebDriver:Navigate", url="about:blank")
