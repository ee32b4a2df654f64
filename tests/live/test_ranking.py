from playwright.sync_api import expect

from tests.support.site import assert_accessible, wait_for

PATIENCE = {"timeout": 240_000}
CASES = "Actual result,Race,Expertise,sharp,blunt\n" + 20 * (
    "Hired,Black,High,1,1\nHired,White,High,1,0\nHired,White,Low,1,1\n"
    "Not hired,Black,Low,0,1\nNot hired,White,High,0,0\n"
)


def test_the_demo_ends_on_a_ranking_that_takes_other_models(site, browser):
    site.serve("demo")
    address = f"{site.url}/studies/job-matching-adaptive-rehearsal/results/ranking/"
    assert address in site.log()
    page = browser.new_page()
    site.sign_in(page)
    wait_for(lambda: set(site.job_states()) == {"done"}, 240)
    page.goto(address)
    ranking = page.locator("#choosing-a-model")
    expect(ranking).to_contain_text("Random forest", **PATIENCE)
    page.wait_for_load_state()
    for summary in page.locator("summary").all():
        summary.click()
    assert_accessible(page)

    page.set_viewport_size({"width": 375, "height": 700})
    table = {"name": "mine.csv", "mimeType": "text/csv", "buffer": CASES.encode()}
    page.get_by_label("Table of cases").set_input_files(table)
    page.get_by_role("button", name="Check the table").click()
    expect(page.get_by_text("It has 100 cases")).to_be_visible()
    page.get_by_role("button", name="Use this file").click()
    expect(ranking).to_contain_text("sharp wins under all three rules", **PATIENCE)
    page.wait_for_load_state()
    assert_accessible(page)
