"""The explorer and its report in real Chromium."""

from urllib.parse import quote

from playwright.sync_api import expect

from newsgraph.explorer.report import render_report

expect.set_options(timeout=30_000)


def drawn(page):
    """Wait for every chart, and check that no post's markup has run or become a link."""
    page.wait_for_load_state()
    for figure in page.locator("[data-chart]").all():
        figure.scroll_into_view_if_needed()
        expect(figure.locator("canvas").first).to_be_visible()
    assert page.evaluate("window.hacked") is None
    assert page.locator("img[src=x], a[href^=javascript]").count() == 0


def go(page, name):
    page.get_by_role("navigation", name="Pages", exact=True).get_by_role("link", name=name).click()
    page.wait_for_url(f"**/{name.lower()}")
    drawn(page)


def test_a_walk_from_the_overview_to_a_story_a_cluster_and_an_account(page, client):
    page.goto(client.sign_in)
    assert "token" not in page.url
    drawn(page)

    page.locator("a[href^='/story?']").first.click()
    expect(page.get_by_role("heading", name="How it spread")).to_be_visible()
    drawn(page)
    page.get_by_role("slider", name="Time").press("Home")
    expect(page.locator(".slider output")).to_contain_text("1 posts")

    go(page, "Clusters")
    page.locator("a[href^='/cluster?']").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("accounts acting in step")
    drawn(page)
    page.locator("a[href^='/account?']").first.click()
    expect(page.get_by_role("heading", name="Latest posts")).to_be_visible()

    go(page, "Sources")
    page.get_by_role("link", name="harbourgazette.example").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Harbour Gazette")
    drawn(page)
    go(page, "Map")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Light or dark").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

    page.goto(f"{client.base}/docs")
    expect(page.get_by_text("/api/verdicts")).to_be_visible()


def test_markup_in_posts_stays_text(page, client, hostile):
    page.goto(client.sign_in)
    go(page, "Stories")
    page.keyboard.press("/")
    page.keyboard.type("ONERROR hacked\n")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(hostile)
    drawn(page)
    tip = "echarts.getInstanceByDom(document.querySelector('.cascade .canvas')).dispatchAction"
    page.evaluate(f"{tip}({{type: 'showTip', seriesIndex: 0, dataIndex: 0}})")
    expect(page.locator(".tip b")).to_have_text(hostile)

    page.locator(".posts a").click()
    expect(page.get_by_role("cell", name="javascript:alert(1)")).to_be_visible()
    drawn(page)
    page.goto(f"{client.base}/console?text=" + quote("MATCH p = (:User)-[:POSTED]->(:Post {id: 'h1'}) RETURN p"))
    expect(page.locator("#result")).to_contain_text(hostile)
    drawn(page)


def test_the_console_and_the_review_queue(page, client, analysed):
    page.goto(client.sign_in)
    go(page, "Console")
    page.get_by_role("link", name="First sharers").click()
    expect(page.locator("#result a[href^='/account?']").first).to_be_visible()

    page.locator("#text").fill("MATCH (u:User) SET u.handle = 'x'")
    page.locator("#text").press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("read-only")
    page.locator("#text").fill("RETURN '=1+1' AS formula")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text() == "formula\n'=1+1\n"

    go(page, "Review")
    story = page.locator(".verdicts").first.get_attribute("data-story")
    page.get_by_role("button", name="Real").first.press("Enter")
    expect(page.get_by_role("button", name="Real").first).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("link", name="Show the new data")).to_be_visible()
    assert analysed.store.read("ratings", ["article", "value"]).to_pylist() == [{"article": story, "value": "real"}]


def test_a_report_and_a_notebook_frame_need_nothing_else(page, analysed, hostile, tmp_path):
    (file := tmp_path / "report.html").write_text(render_report(analysed, 2), encoding="utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator(".chapter")).to_have_count(9)
    drawn(page)
    assert requests == [file.as_uri()]

    page.goto("about:blank")
    page.set_content(analysed.story(hostile)._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("heading", level=1)).to_have_text(hostile)
    expect(frame.locator(".cascade canvas").first).to_be_visible()
