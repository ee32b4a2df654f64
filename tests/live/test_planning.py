from playwright.sync_api import expect

from tests.support.site import assert_accessible


def test_a_worker_plans_a_study_from_the_rehearse_page(site, browser):
    site.run("study", "load", "tweet-trust")
    site.serve()
    page = browser.new_page()
    site.sign_in(page)
    page.goto(f"{site.url}/studies/tweet-trust/rehearse/")
    page.get_by_label("Sample sizes").fill("90, 270, 720")
    page.get_by_label("Runs").fill("20")
    page.get_by_role("button", name="Plan the sample").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("link", name="see how many people to recruit").click(timeout=120_000)
    expect(page.get_by_text("people with 15 texts each").first).to_be_in_viewport()
    expect(page.get_by_label("Sample sizes")).to_have_value("90 270 720")
    for width in (1280, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert_accessible(page)
