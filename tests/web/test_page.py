import polars as pl
import pytest
from browser import NARROW, chromium, page  # noqa: F401
from web.servers import RULES, command_running, reviewing

expect = pytest.importorskip("playwright.sync_api", reason="browser tests need Playwright").expect
expect.set_options(timeout=30_000)

# ruff: noqa: F811
CURRENT = "#lines [aria-current]"
FOUR_LINES = "speaker,text\nAnn,Is it far?\nBo,Not very.\nAnn,Many thanks.\nBo,Bye now.\n"


@pytest.fixture
def short(tmp_path):
    """Too short for a sample, so every line shows its suggestion."""
    path = tmp_path / "short.csv"
    path.write_text(FOUR_LINES)
    return path


def open_in_order(tab, url):
    tab.goto(str(url))
    tab.locator(CURRENT).wait_for()
    tab.get_by_text("In order").click()
    expect(tab.locator(f"{CURRENT} .position")).to_have_text("1")


def find(tab, act, *keys):
    tab.keyboard.press("/")
    tab.keyboard.type(act)
    for key in (*keys, "Enter"):
        tab.keyboard.press(key)


def test_accept_correct_undo_and_export_from_the_keyboard(page, short):
    model = short.with_name("own.rules")
    model.write_text(RULES)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with command_running("review", short, "-m", model) as (_, url):
        open_in_order(page, url)
        expect(page.locator("#why")).to_contain_text("change any act to ask")
        expect(page.locator(f"{CURRENT} mark")).to_have_text("?")
        page.keyboard.press("Enter")
        find(page, "THA")
        page.keyboard.press("s")
        find(page, "bye")
        expect(page.locator("#message")).to_contain_text("No act has that name")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(".chip.decided")).to_have_text(["ask", "thank", "bye"])
        page.keyboard.press("Enter")
        expect(page.locator("#progress")).to_have_text("4 decided, 0 left")
        page.reload()
        page.locator(CURRENT).wait_for()
        page.keyboard.press("u")
        expect(page.locator("#progress")).to_have_text("3 decided, 1 left")
        expect(page.locator(CURRENT)).to_contain_text("Many thanks.")
        page.keyboard.press("e")
        expect(page.locator("#message")).to_contain_text("short-reviewed.csv")
    assert pl.read_csv(short.with_name("short-reviewed.csv"))["reviewed_act"].to_list() == ["ask", "thank", None, "bye"]
    assert (short.read_text(), model.read_text()) == (FOUR_LINES, RULES)
    assert all(request.startswith(url) for request in requests)


def test_from_nothing_to_a_model(page, uncoded, gold):
    labels = list(dict.fromkeys(gold))[:10]
    with reviewing(uncoded, None, labels=labels) as (session, client):
        page.goto(str(client.base_url))
        expect(page.locator("#accuracy")).to_have_text("No model yet")
        for act in gold[:40]:
            page.keyboard.press("1234567890"[labels.index(act)])
        page.keyboard.press("r")
        expect(page.locator("#message")).to_contain_text("Retrained on", timeout=240_000)
        expect(page.locator("#lines .act small").first).to_contain_text("%")
        assert session.ledger.reviewed_acts()[:40].to_list() == gold[:40]
        assert (session.suggestions.acts[40:] == pl.Series(gold[40:])).mean() > 0.3
        page.keyboard.press("b")
        expect(page.locator("#accuracy")).to_have_text("No model yet")


def test_a_rule_shows_its_effect_before_it_is_kept(page, short):
    with reviewing(short) as (session, client):
        session.decide(1, "inform", None)
        session.decide(3, "thank", None)
        open_in_order(page, client.base_url)
        page.keyboard.press("t")
        page.keyboard.type("da:_>thnk.")
        expect(page.locator("#effects")).to_contain_text("Did you mean 'thank'?")
        page.fill("#rule", "da:_>thank <- s:bo@[0].")
        expect(page.locator(".tiles b")).to_have_text(["1", "1", "0", "0"])
        page.keyboard.press("Control+Enter")
        expect(page.locator("#kept code")).to_have_text("da:_>thank <- s:bo@[0].")
        assert session.suggestions.acts[1] == "thank"
        page.get_by_text("Remove").click()
        expect(page.locator("#kept")).to_be_empty()


def test_two_tabs_lose_nothing(page, short):
    with reviewing(short) as (session, client):
        other = page.context.new_page()
        # As in a tab in the background, which asks for no news.
        other.add_init_script("Object.defineProperty(document, 'hidden', { value: true })")
        for tab in (page, other):
            open_in_order(tab, client.base_url)
        page.keyboard.press("3")
        expect(page.locator("#progress")).to_contain_text("1 decided")
        other.keyboard.press("1")
        expect(other.locator("#message")).to_contain_text("Another tab set this line to 'thank'")
        for key in "jj1":
            other.keyboard.press(key)
        expect(page.locator("#progress")).to_contain_text("2 decided")
        page.keyboard.press("u")
        expect(page.locator("#progress")).to_contain_text("1 decided")
        assert session.ledger.reviewed_acts().to_list() == [None, None, "inform", None]


def test_a_held_key_accepts_one_line(page, short):
    with reviewing(short) as (session, client):
        open_in_order(page, client.base_url)
        for _ in range(3):
            page.keyboard.down("Enter")
        page.keyboard.press("e")
        expect(page.locator("#message")).to_contain_text("Wrote")
        assert session.ledger.is_decided.sum() == 1


def test_markup_shows_as_text_and_fits_a_narrow_window(page, tmp_path):
    script, image = "<script>alert(1)</script>", "<img src=x onerror=alert(1)>"
    path = tmp_path / f"<script>{image}.csv"
    texts = [f"🙂 {script} far {'long' * 60}", image]
    pl.DataFrame({"dialogue": image, "speaker": script, "text": texts}).write_csv(path)
    page.set_viewport_size(NARROW)
    with reviewing(path, f"da:_>'{script}' <- u_mem:far@[0].", labels=[image]) as (_, client):
        open_in_order(page, client.base_url)
        expect(page.locator(f"{CURRENT} mark")).to_have_text("far")
        expect(page.locator("#lines .text")).to_have_text(texts)
        expect(page.locator("#files")).to_have_text(path.name)
        expect(page.locator("#acts bdi")).to_have_text([image, script])
        for selector in (f"{CURRENT} .speaker", f"{CURRENT} .chip", "#verdict", "#why"):
            expect(page.locator(selector)).to_contain_text(script)
        page.keyboard.press("t")
        page.fill("#rule", f"da:_>'{image}'.")
        expect(page.locator("#effects .example")).to_contain_text([script, image])
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 1)
        for box in ("html", "main", "#lines", "#trial"):
            assert page.eval_on_selector(box, "box => box.scrollWidth <= box.clientWidth")
