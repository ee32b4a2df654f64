"""The guide to Prolific, followed in a browser against a stand-in for it."""

from playwright.sync_api import expect

from tests.support.prolific import STUDY, TOKEN
from tests.support.site import assert_accessible
from tests.support.visitor import RemoteVisitor

PATIENCE = {"timeout": 60_000}


def test_from_example_to_paid_participants(site, browser, prolific):
    site.environment["WEIGHIN_PROLIFIC_URL"] = prolific.url
    site.serve()
    page = browser.new_context(viewport={"width": 375, "height": 740}).new_page()

    def press(name, role="button"):
        assert_accessible(page)
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).click()

    site.sign_in(page)
    press("Add a study", "link")
    page.get_by_label("Start from").select_option("job-matching")
    page.get_by_label("Name").first.fill("hiring")
    press("Add the study")
    press("Recruit", "link")
    page.get_by_label("Code for: complete").fill("C1A2B3D4")
    page.get_by_label("Reward").fill("1.50")
    press("Save Prolific")
    page.get_by_label("Bot check").select_option("altcha")
    press("Save the screening")
    press("Open to participants")
    link = page.get_by_label("Link for Prolific").input_value()

    def link_for(pid):
        values = {"PROLIFIC_PID": pid, "STUDY_ID": STUDY, "SESSION_ID": f"s-{pid}"}
        return link.replace("{{%", "{").replace("%}}", "}").format(**values)

    person = browser.new_context().new_page()
    person.clock.install()
    person.goto(link_for("a"))
    person.get_by_label("Yes, I agree").check()
    person.get_by_role("button").click()
    expect(person.get_by_role("heading", name="How job-matching")).to_be_visible(**PATIENCE)
    person.wait_for_load_state()
    person.evaluate("dispatchEvent(new Event('blur'))")
    person.clock.fast_forward(30_000)
    person.evaluate("dispatchEvent(new Event('focus'))")
    person.locator("form").dispatch_event("paste")
    with person.expect_navigation():
        person.get_by_role("button").click()
    for pid in "abc":
        assert "C1A2B3D4" in RemoteVisitor(link_for(pid)).advance().text
        prolific.submit(pid, code="C1A2B3D4")
    prolific.submit("c", "RETURNED", None)
    first = site.exported("hiring", "participants")[0]
    assert first["captcha_score"] == "1.0"
    assert first["flags"].startswith('["pasting:scenario", "focus_loss:scenario, 3')

    press("Pay", "link")
    page.get_by_label("API token").fill(TOKEN)
    page.get_by_label("id on Prolific").fill(STUDY)
    press("Connect")
    expect(page.get_by_text("Finished here, but returned")).to_be_visible(**PATIENCE)
    expect(page.get_by_text("A bonus of GBP 0.50 each")).to_be_visible()
    press("Approve on Prolific", "link")
    page.get_by_role("button", name="Approve and pay").click()
    expect(page.locator(".figures div", has_text="Paid2")).to_be_visible(**PATIENCE)
    expect(page.locator("[data-job]")).to_have_count(0, **PATIENCE)
    press("Add the bonus")
    press("Pay the bonuses on Prolific", "link")
    page.get_by_role("button", name="Pay the bonuses").click()
    expect(page.get_by_role("cell", name="Paid", exact=True)).to_be_visible(**PATIENCE)
    assert prolific.bonuses == {"s-a": 0.5, "s-b": 0.5}
    assert TOKEN not in site.log()
