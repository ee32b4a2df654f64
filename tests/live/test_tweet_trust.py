from playwright.sync_api import expect

from tests.support.site import assert_accessible, wait_for
from tests.support.studies import ADVISED, LABELLING, study_text
from weighin.tables.writer import csv_bytes

PHONE = {"width": 375, "height": 740}


def test_from_content_warning_to_matrices(site, browser):
    site.serve("demo")
    page = browser.new_context(viewport=PHONE).new_page()
    page.goto(f"{site.url}/s/tweet-trust/")
    expect(page.get_by_text("Content warning")).to_be_visible()
    headings = []
    while page.locator("form").count():
        headings.append(page.get_by_role("heading", level=1).inner_text())
        if headings.count(headings[-1]) == 1:
            assert_accessible(page)
            assert len(page.content()) < 28_000
        for group in page.locator("fieldset:not(:has(fieldset))").all():
            group.get_by_role("radio").nth(int("select “Disagree”" in group.inner_text())).check()
        for box in page.get_by_role("textbox").all():
            box.fill("30")
        with page.expect_navigation():
            page.get_by_role("button").click()
    assert list(dict.fromkeys(headings)) == [
        "Would you like to take part?",
        "Your role",
        "Judge this post",
        "Meet the system",
        "Judge this post again",
        "Understanding the system",
        "Your view of the system",
        "About you",
        "What this study was about",
    ]
    expect(page.get_by_text("POSTSDONE")).to_be_visible()
    (me,) = site.exported("tweet-trust", "participants")
    assert (me["included"], me["understanding"], me["trust_predictability"]) == ("1", "1.0", "3.0")

    site.sign_in(page)
    wait_for(lambda: site.job_states() == ["done"] * 6)
    for path in (
        "studies/tweet-trust/",
        "stimuli/",
        "analyses/",
        "studies/tweet-trust-rehearsal/results/",
    ):
        page.goto(f"{site.url}/{path}")
        assert_accessible(page)
    expect(page.locator("#findings")).to_contain_text("Trust depends on classifier")
    expect(page.locator("#findings")).to_contain_text("not the validated one")
    expect(page.locator("#trust svg").nth(1)).to_contain_text("Holm-corrected")
    expect(page.locator("#who-is-included")).to_contain_text("330")


def test_highlights_survive_emoji_markup_and_right_to_left_text(site, browser):
    texts = {
        "I <b>love</b> 👩‍👩‍👧 & <script>x</script> days": ["love", "👩‍👩‍👧"],
        "هذا كِتَابٌ جيد for you": ["كِتَابٌ", "you"],
    }
    rows = [[text, "good", "bad", " ".join(words)] for text, words in texts.items()]
    (site.folder / "texts.csv").write_bytes(
        csv_bytes(["text", "truth", "prediction", "highlights"], rows)
    )
    site.load(study_text(LABELLING, ADVISED))
    site.serve()
    page = browser.new_context(viewport=PHONE).new_page()
    page.goto(f"{site.url}/s/demo/")
    for number in range(5):
        if number >= 3:
            post = page.get_by_role("blockquote")
            words = texts[post.inner_text()]
            assert post.locator("mark").all_inner_texts() == words
            assert post.evaluate("post => getComputedStyle(post).direction") == (
                "ltr" if "love" in words else "rtl"
            )
            assert f"They are: {words[0]}; {words[1]}." in page.locator(".advice").aria_snapshot()
            assert_accessible(page)
        page.get_by_role("radio").first.check()
        with page.expect_navigation():
            page.get_by_role("button").click()
    expect(page.get_by_text("You have finished")).to_be_visible()
