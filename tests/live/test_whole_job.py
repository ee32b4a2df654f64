"""A newcomer does the whole job in a browser, with no YAML and no shell."""

import zipfile

from playwright.sync_api import expect

from tests.support.site import assert_accessible
from tests.support.studies import INFORMATION, rows_of, study_text
from tests.support.visitor import RemoteVisitor

PATIENCE = {"timeout": 120_000}


def test_the_hiring_study_becomes_a_loan_study_and_is_run_to_its_result(site, browser):
    site.serve()
    page = browser.new_context().new_page()
    complaints, hosts = [], set()
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    page.on("dialog", lambda dialog: dialog.accept())

    def press(name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name, exact=True).first.click()
        assert_accessible(page)

    def fill(group, **values):
        for label, value in values.items():
            page.get_by_role("group", name=group, exact=True).get_by_label(label).fill(value)

    site.sign_in(page)
    press("Add a study", "link")
    page.get_by_label("Start from").select_option("job-matching")
    page.get_by_label("Name").first.fill("loans")
    press("Add the study")
    press("Settings", "link")
    page.get_by_label("Title").fill("Judging loan models")
    press("Save")
    press("How job-matching sites use AI", "link")
    page.get_by_label("Title").fill("How banks use AI")
    page.get_by_label("Text").fill("A bank has two models that decide on **loans**.")
    press("Save")
    press("Compare the two models", "link")
    page.get_by_label("Case", exact=True).fill("Borrower")
    page.get_by_label("Text").fill("Each model predicts whether the loan will be approved.")
    fill("Group", Label="Sex", Protected="Woman", Reference="Man")
    fill("Qualification", Label="Income", Positive="Steady", Negative="Irregular")
    fill("Outcome", Label="Loan", Positive="Approved", Negative="Refused")
    press("Save")
    press("About you", "link")
    page.get_by_label("Kind to add").select_option("single")
    press("Add to Questions")
    added = page.locator(".entry > details[open]")
    added.get_by_label("Text").fill("Have you ever had a loan?")
    added.get_by_label("Options").fill("Yes\nNever")
    press("Save")
    press("Groups", "link")
    press("Remove: work_status")
    press("Add to Groups")
    added.get_by_label("Name").fill("borrower")
    added.get_by_label("Question").fill("have_you_ever_had_a")
    press("Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")

    press("see it: tasks", "link")
    page.get_by_label("Width").select_option("phone")
    press("Show")
    expect(page.frame_locator("iframe").get_by_role("columnheader", name="Sex")).to_be_visible()
    assert page.frames[1].evaluate("innerWidth") == 375
    for name in ("YAML", "Versions", "Print"):
        page.goto(f"{site.url}/studies/loans/design/")
        press(name, "link")
    expect(page.get_by_text("Have you ever had a loan?")).to_be_visible()
    press("Back to the design", "link")

    press("Rehearse", "link")
    page.get_by_label("Simulated people").fill("60")
    page.get_by_role("button", name="Rehearse").click()
    page.get_by_role("link", name="See the rehearsal's results").click(**PATIENCE)
    expect(page.get_by_text("pairwise choices by")).to_be_visible(**PATIENCE)
    press("Back to loans", "link")
    press("Recruit", "link")
    page.get_by_label("Target size", exact=True).fill("8")
    press("Save the screening")
    page.get_by_label("Close on reaching").check()
    press("Save the closing")
    press("Open to participants")
    press("Monitor", "link")

    def take_part(number):
        answers = {"attention_answer": "Cover letter", "choice": "12"[number % 2]}
        answers["have_you_ever_had_a"] = ["Yes", "Never"][number % 2]
        RemoteVisitor(f"{site.url}/s/loans/?PROLIFIC_PID=p{number}").advance(**answers)

    take_part(0)
    expect(page.locator(".figures div", has_text="Included")).to_contain_text("1 of 8", **PATIENCE)
    assert_accessible(page)
    for number in range(1, 8):
        take_part(number)
    expect(page.get_by_text("Fieldwork is over")).to_be_visible(**PATIENCE)
    press("List and search", "link")
    press("Participant 8", "link")
    press("Compare the two models, 1", "link")
    expect(page.frame_locator("iframe").get_by_label("Model 2")).to_be_checked()
    press("Team", "link")
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.get_by_text("160 pairwise choices by 8 people")).to_be_visible(**PATIENCE)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all").click()
    assert len(rows_of(zipfile.ZipFile(download.value.path()).read("utilities.csv"))) == 8
    press("Export", "link")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").first.click()
    groups = rows_of(zipfile.ZipFile(download.value.path()).read("attributes.csv"))
    assert [row["borrower"] for row in groups] == ["Yes", "Never"] * 4
    assert (complaints, hosts) == ([], {f"127.0.0.1:{site.port}"})


def test_a_form_outlives_a_sign_out_and_a_download_says_how_it_went(site, browser):
    site.load(study_text(INFORMATION))
    site.serve()
    context = browser.new_context()
    site.sign_in(page := context.new_page())
    page.goto(f"{site.url}/studies/demo/design/steps/about/")
    page.get_by_label("Title").fill("Typed at length")
    context.clear_cookies()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    assert_accessible(page)
    site.sign_in(other := context.new_page())
    expect(other.get_by_role("heading", name="Studies")).to_be_visible()
    page.get_by_role("button", name="Back to the form").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("link", name="Typed at length")).to_be_visible()

    page.get_by_role("link", name="Export").click()
    with page.expect_download():
        page.get_by_role("button", name="Download the data").click()
    expect(page.get_by_role("status")).to_contain_text("The download is complete", **PATIENCE)
    assert_accessible(page)

    page.get_by_role("link", name="Recruit").click()
    page.get_by_label("Target size", exact=True).fill("8")
    site.kill()
    page.get_by_role("button", name="Save the screening").click()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
