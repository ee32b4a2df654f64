import re
import zipfile

from playwright.sync_api import expect

from tests.support.site import assert_accessible, wait_for
from tests.support.studies import COLOUR, LOANS, questionnaire, study_text
from tests.support.visitor import RemoteVisitor

PHONE = {"width": 375, "height": 740}
PATIENCE = {"timeout": 120_000}


def test_from_consent_to_clusters(site, browser):
    site.serve("demo")
    link = f"{site.url}/s/job-matching/?PROLIFIC_PID=p1&STUDY_ID=st&SESSION_ID=s1"
    page = browser.new_context(viewport=PHONE).new_page()
    complaints, hosts = [], set()
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    page.route(
        "https://app.prolific.com/**", lambda route: route.fulfill(body="Back on the platform")
    )

    def go_on(*answers):
        assert_accessible(page)
        sizes = (
            "performance.getEntries().reduce((sum, entry) => sum + (entry.decodedBodySize ?? 0), 0)"
        )
        assert page.evaluate(sizes) < 40_000
        for answer in answers:
            page.get_by_label(answer, exact=True).check()
        with page.expect_navigation():
            page.get_by_role("button").click()

    page.goto(link)
    go_on("Yes, I agree to take part")
    go_on()
    go_on()
    expect(page.get_by_role("alert")).to_be_focused()
    go_on("Cover letter")
    expect(page.get_by_role("columnheader", name="Model 2")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("rowheader", name="the models disagree")).to_have_count(2)
    go_on("Model 1")
    for move in (page.go_back, page.go_forward, page.reload):
        move()
        expect(page.get_by_text("Task 2 of 20")).to_be_visible()
    page.get_by_label("Model 1").check()
    with page.expect_navigation():
        page.get_by_role("button").evaluate("button => { button.click(); button.click(); }")
    for task in range(3, 21):
        expect(page.get_by_text(f"Task {task} of 20")).to_be_visible()
        for key in ("Tab", "ArrowRight", "Tab", "Enter"):
            page.keyboard.press(key)
    expect(page.get_by_role("heading", name="About you")).to_be_visible()
    for group in page.get_by_role("group").all():
        group.get_by_role("radio").first.check()
    page.get_by_label("how many years").fill("lots")
    go_on()
    expect(page.get_by_label("18 to 24")).to_be_checked()
    page.get_by_role("textbox").fill("2")
    go_on()
    expect(page.get_by_text("JOBMATCH")).to_be_visible()
    assert (complaints, hosts) == ([], {f"127.0.0.1:{site.port}"})
    assert_accessible(page)
    page.wait_for_url("https://app.prolific.com/submissions/complete?cc=JOBMATCH")
    assert [row["chosen"] for row in site.exported("job-matching", "choices")] == ["1", "0"] * 2 + [
        "0",
        "1",
    ] * 18

    others = [RemoteVisitor(f"{site.url}/s/job-matching/?PROLIFIC_PID=other-{n}") for n in range(9)]
    for number, other in enumerate(others):
        other.advance(
            10 if number == 8 else 30, attention_answer="Cover letter", choice="12"[number % 2]
        )
    site.sign_in(page)
    assert_accessible(page)
    page.get_by_role("link", name="job-matching", exact=True).click()
    assert_accessible(page)
    page.get_by_role("button", name="Close and analyse").click()
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.get_by_text("180 pairwise choices by 9 people")).to_be_visible(**PATIENCE)
    expect(page.locator("#the-published-method svg").last).to_contain_text("Cluster A")
    expect(page.locator("#the-published-method table")).to_contain_text("age: 18 to 44")

    others[-1].advance()
    wait_for(
        lambda: page.reload() and page.get_by_text("200 pairwise choices by 10 people").count()
    )

    page.goto(f"{site.url}/studies/job-matching-rehearsal/results/")
    expect(page.get_by_text(re.compile("fall into [345] segments"))).to_be_visible(**PATIENCE)
    expect(page.locator("#who-is-in-each-segment table")).to_contain_text("▲")
    expect(page.locator("#who-is-included")).to_contain_text("1,100")
    assert_accessible(page)
    for summary in page.locator("#answers-to-the-questions summary").all():
        summary.click()
    expect(page.locator("#answers-to-the-questions")).to_contain_text("Democrat")
    assert_accessible(page)
    page.get_by_role("navigation").get_by_role("link", name="Export").click()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the bundle").click()
    assert "data/choices.csv" in zipfile.ZipFile(download.value.path()).namelist()

    page.goto(f"{site.url}/studies/job-matching/export/")
    page.get_by_label("SPSS").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the data").click()
    assert "choices.sav" in zipfile.ZipFile(download.value.path()).namelist()
    page.get_by_role("navigation").get_by_role("link", name="Results").click()
    page.get_by_label("failed checks").fill("")
    page.get_by_role("button", name="Start the analysis").click()
    expect(page.locator("#findings")).to_contain_text("Exploratory", **PATIENCE)
    page.wait_for_load_state()
    assert_accessible(page)

    page.goto(f"{site.url}/studies/job-matching-rehearsal/results/")
    with page.expect_download() as download:
        page.get_by_role("link", name="report.html").click()
    download.value.save_as(site.folder / "report.html")
    page.goto((site.folder / "report.html").as_uri())
    assert_accessible(page)
    for name, start in {"SVG": b"<svg", "PNG": b"\x89PNG"}.items():
        with page.expect_download() as download:
            page.get_by_role("link", name=name).first.click()
        assert download.value.path().read_bytes().startswith(start)
    assert complaints == []


def test_follow_up_questions_and_long_words_on_a_phone(site, browser):
    why = {"type": "text", "id": "why", "text": "Why red?", "show_if": {"colour": "Red"}}
    grid = {
        "type": "likert",
        "id": "grid",
        "text": "Rate",
        "points": ["Low", "High"],
        "rows": [{"id": "row", "text": "It"}],
        "optional": True,
    }
    long_words = {
        "label": "Creditworthiness",
        "positive": "Unproblematic",
        "negative": "Underperforming",
    }
    site.load(study_text(questionnaire(COLOUR, why, grid), LOANS | {"outcome": long_words}))
    site.serve()
    for scripts in (False, True):
        page = browser.new_context(viewport=PHONE, java_script_enabled=scripts).new_page()
        page.goto(f"{site.url}/s/demo/")
        page.get_by_label("Yes, I agree").check()
        page.get_by_role("button").click()
        expect(page.get_by_label("Why red?")).to_be_visible(visible=not scripts)
        page.get_by_label("Red", exact=True).check()
        page.get_by_label("Why red?").fill("Because")
        if scripts:
            assert_accessible(page)
        page.get_by_role("button").click()
        expect(page.get_by_text("Task 1 of 3")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Withdraw").click()
    assert_accessible(page)
    assert [row["why"] for row in site.exported("demo", "participants")] == ["Because"] * 2
