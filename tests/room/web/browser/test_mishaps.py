"""What goes wrong in a day's work: slow servers, stray keys, shared browsers and small screens."""

from playwright.sync_api import expect

from wetread.room.web.access import Access

BLEED = "Acute subdural hematoma."
CUT_OFF = """names => names.filter(name => name.scrollWidth > name.clientWidth + 1)
                        .map(name => name.textContent)"""


def test_undo_and_paging_on_the_worklist(page, host, client):
    for number in range(1, 6):
        client.report(BLEED, f"A{number}")
    site, shown, toast = host(client), page.locator("#detail h1"), page.locator("#toast")
    page.goto(f"{site.url}/worklist?limit=2")

    def press(keys, name):
        for key in keys:
            page.keyboard.press(key)
        expect(shown).to_have_text(name)

    press("a", "A2")
    site.slow = True
    page.keyboard.press("a")
    page.keyboard.press("u")
    expect(toast).to_have_text("A2 is open again.")
    expect(shown).to_have_text("A2")
    site.slow, site.refuse = False, ("PUT",)
    press("au", "A2")
    expect(toast).to_contain_text("A2 was not confirmed")
    assert client.names(show="acknowledged") == ["A1"]

    site.refuse = ()
    page.set_viewport_size({"width": 1400, "height": 200})
    press("jj", "A4")
    assert page.locator(".flush").evaluate("list => list.scrollTop") == 0
    press("k", "A3")
    press("j", "A4")
    press("a", "A5")
    press("a", "A2")  # the last page has emptied


def test_enter_on_skip_saves_nothing(page, host, client):
    for number in (1, 2):
        client.report(BLEED, f"A{number}")
    page.goto(f"{host(client).url}/review")
    page.focus("a:has-text('Skip')")
    page.keyboard.press("Enter")
    expect(page.locator("#desk h1").first).to_have_text("A2")
    assert client.json("GET", "/api/review")["reviewed"] == 0


def test_readers_share_a_browser(page, host, diagnosed):
    diagnosed.json("PATCH", "/api/cases/1", {"blinded": True})
    address, answer = f"{host(diagnosed).url}/cases/1", page.locator("#ranking")

    def commit(reader, group):
        page.fill("#reader", reader)
        page.locator("[name=diagnosis]").first.fill("CJD")
        expect(page.locator("#reading [name=reader]")).to_have_value(reader)
        expect(page.locator("[name=group]")).to_have_value("")
        page.select_option("[name=group]", group)
        page.click("text=Commit")
        expect(answer).to_be_visible()
        page.wait_for_load_state()

    page.goto(address)
    commit("AB", "resident")
    page.goto(address.removesuffix("/1"))
    page.goto(address)
    page.click("text=I am another reader")
    expect(page.locator("#reading")).to_be_visible()
    page.wait_for_load_state()
    page.locator("[name=diagnosis]").first.fill("normal")
    page.fill("#reading [name=reader]", "ab")
    page.select_option("[name=group]", "fellow")
    page.click("text=Commit")
    expect(page.locator("#toast")).to_contain_text("take other initials")
    page.reload()
    expect(answer).to_have_count(0)
    commit("CD", "fellow")
    readings = diagnosed.json("GET", "/api/cases/1", reader="AB")["readings"]
    assert [(r["reader"], r["group"]) for r in readings] == [("AB", "resident"), ("CD", "fellow")]


def test_a_case_shows_what_is_saved_and_what_is_under_way(page, host, diagnosed):
    page.goto(f"{host(diagnosed).url}/cases/1")
    page.fill("#final-diagnosis", "GBM")
    expect(page.locator("#final .unsaved")).to_be_visible()
    page.click("#final button")
    expect(page.locator("#final .saved")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept("Teaching 1"))
    page.click("#rename")
    expect(page.locator("#heading h1")).to_contain_text("Teaching 1")
    page.click("#series summary")
    page.click("#series button")
    expect(page.locator("#state progress")).to_be_in_viewport()


def test_more_files_add_to_those_chosen(page, host, client, tmp_path):
    page.goto(f"{host(client).url}/cases")
    for size, name in enumerate(("a/IM1", "a/IM2", "b/IM1")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"x" * size)
        page.set_input_files("#study-files", tmp_path / name)
    page.click("#diagnose")
    page.wait_for_url("**/cases/1")
    assert client.json("GET", "/api/cases/1")["files"] == 3


def test_the_differential_keeps_its_place_and_owns_up_when_it_is_stale(page, host, client):
    site = host(client)
    page.goto(f"{site.url}/differential?thalamus=yes&flair=increased&bilateral=no")
    expect(page.locator("#questions")).to_be_in_viewport()
    page.click("#priors summary")
    page.check("#symmetric-yes")
    expect(page.locator("#bilateral-yes")).to_be_checked()
    expect(page.locator("main.stale")).to_have_count(0)
    page.keyboard.press("d")
    page.focus("#second")
    page.keyboard.type("wil", delay=200)
    expect(page.locator("#compared b.second")).to_contain_text("Wilson")
    expect(page.locator("#priors details")).to_have_attribute("open", "")
    expect(page.locator("#thalamus-yes")).to_be_checked()

    site.refuse = ("GET",)
    page.check("#caudate-yes")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#answer")).to_have_css("opacity", "0.4")
    site.refuse = ()
    expect(page.locator("main.stale")).to_have_count(0)


def test_a_phone_and_a_printer_show_it_all(page, host, client, browser):
    client.report(BLEED)
    site = host(client)
    page.set_viewport_size({"width": 390, "height": 800})
    for screen in ("review", "differential?thalamus=yes&flair=increased"):
        page.goto(f"{site.url}/{screen}")
        expect(page.locator(".disclaimer")).to_be_in_viewport()
        assert page.locator(".feature > :first-child, html").evaluate_all(CUT_OFF) == []
    if browser.browser_type.name == "chromium":
        page.emulate_media(media="print")
        expect(page.locator("#differential h3").first).to_have_css("color", "rgb(17, 17, 17)")
        expect(page.locator(".chance").first).to_have_css("print-color-adjust", "exact")


def test_the_link_that_the_browser_is_opened_with_logs_it_in(page, host, make_client):
    client = make_client(Access("a-token-for-the-tests"))
    page.goto(f"{host(client).url}/cases#{client.app.state.sessions.new_link()}")
    expect(page.locator("#new-case")).to_be_visible()
