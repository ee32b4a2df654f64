import base64
import re

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from tests.support.forms import OpenForm
from tests.support.studies import (
    COLOUR,
    CONSENT,
    INFORMATION,
    LOANS,
    exported,
    open_example,
    open_study,
    questionnaire,
    study_text,
    unzip,
    upload,
)
from tests.support.visitor import Visitor, arrive
from weighin.dashboard.editor.derivation import step_widgets
from weighin.dashboard.editor.parts import SECTIONS
from weighin.steps.wording import BLANK, LANGUAGES, shipped
from weighin.studies.files import EXAMPLES
from weighin.studies.lifecycle import files_of, find_study
from weighin.studies.merging import merged
from weighin.studies.rewriting import data_of, rewritten, text_of

pytestmark = pytest.mark.django_db
DESIGN = "/studies/demo/design/"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def definition():
    return find_study("demo").definition


@pytest.fixture
def colleague(django_user_model):
    (client := Client()).force_login(
        django_user_model.objects.create_superuser("colleague"),
        "django.contrib.auth.backends.ModelBackend",
    )
    return client


@pytest.mark.parametrize("name", EXAMPLES)
def test_saving_every_form_untouched_leaves_the_file_as_it_was(researcher, name):
    study = open_example(name)
    before = files_of(study.version).files
    pages = [f"steps/{step.id}" for step in study.definition.steps] + [
        f"parts/{part}" for part in SECTIONS
    ]
    for page in pages:
        assert "Saved." in OpenForm(researcher, f"/studies/{name}/design/{page}/").send().html
    assert files_of(find_study(name).version).files == before


@pytest.mark.parametrize("kind", step_widgets())
def test_every_step_type_has_a_form_with_all_its_settings(researcher, kind):
    open_study(INFORMATION)
    form = OpenForm(researcher, f"{DESIGN}steps/?type={kind}")
    assert all(f'"f.{key}' in form.html for key in step_widgets()[kind].parts)
    assert "Give this step a title" in form.send().html


def test_questions_are_added_reordered_and_removed_before_anything_is_saved(researcher):
    open_study(questionnaire(COLOUR), INFORMATION)
    form = OpenForm(researcher, f"{DESIGN}steps/survey/")
    form = form.send({"f.questions:new": "number", "action": "add f.questions"})
    form = form.send(
        {"f.questions.1.text": "How many loans?", "action": "add f.questions.1.show_if"}
    )
    rule = {"f.questions.1.show_if.0.key": "colour", "f.questions.1.show_if.0.value.any_of": "Red"}
    form = form.send(rule | {"f.questions:new": "multiple", "action": "add f.questions"})
    form = form.send(
        {
            "f.questions.2.text": "Pets?",
            "f.questions.2.options": "Cat, big\r\nNo\r\n007",
            "action": "up f.questions.2",
        }
    )
    form = form.send(action="expand f.questions.1.options")
    form = form.send(
        {"f.questions.1.options.1.fixed": "on", "action": "remove f.questions.1.options.0"}
    )
    assert list(definition().columns) == ["colour"]
    form.send()
    _, pets, loans = definition().steps[1].questions
    assert [(one.value, one.fixed) for one in pets.options] == [("No", True), ("007", False)]
    assert (loans.id, loans.show_if["colour"].any_of) == ("how_many_loans", ["Red"])
    researcher.post(DESIGN, {"action": "up about"})
    researcher.post(DESIGN, {"action": "up about"})
    assert [step.id for step in definition().steps] == ["consent", "about", "survey"]


def test_a_mistake_is_shown_at_its_field_and_nothing_typed_is_lost(researcher):
    open_study(LOANS)
    form = OpenForm(researcher, f"{DESIGN}steps/loans/").send(
        {"f.tasks": "many", "f.case": "Tenant"}
    )
    assert re.search(
        r'id="f.tasks:notes">.*?class="error">This has to be a whole number', form.html
    )
    assert definition().steps[1].case == "Borrower"
    form.send({"f.tasks": "5"})
    assert (definition().steps[1].case, definition().steps[1].tasks) == ("Tenant", 5)


def test_a_change_that_breaks_another_part_waits_until_that_is_put_right(researcher, colleague):
    open_study(
        questionnaire(COLOUR), groups={"hue": {"question": "colour", "merge": {"warm": "Red"}}}
    )
    outline = OpenForm(researcher, f"{DESIGN}steps/survey/").send(
        {"f.questions.0.options": "Pink\nBlue"}
    )
    assert f'<a href="{DESIGN}parts/groups/">Groups</a>' in outline.html
    assert arrive().advance(1).options == {"colour": ["Red", "Blue"]}
    OpenForm(colleague, f"{DESIGN}parts/settings/").send({"f.title": "Meanwhile"})
    OpenForm(researcher, f"{DESIGN}parts/groups/").send(
        {"f.groups.0.value.merge.0.value.any_of": "Pink"}
    )
    assert (arrive("p2").advance(1).options, definition().title) == (
        {"colour": ["Pink", "Blue"]},
        "Meanwhile",
    )
    assert "not in the study yet" not in researcher.get(DESIGN).text


def test_two_people_editing_one_step_lose_nothing(researcher, colleague):
    open_study(LOANS)
    mine, theirs = (OpenForm(client, f"{DESIGN}steps/loans/") for client in (researcher, colleague))
    source = OpenForm(researcher, f"{DESIGN}source/")
    theirs.send({"f.case": "Tenant", "f.tasks": "7"})
    warned = mine.send({"f.title": "Mine", "f.tasks": "9"})
    assert "tasks: they made it “7”" in warned.html
    assert definition().steps[1].tasks == 7
    warned.send()
    source.send(text="# A remark\n" + source.values["text"][0].replace("cases: 8", "cases: 9"))
    step = definition().steps[1]
    assert (step.title, step.case, step.tasks, step.cases) == ("Mine", "Tenant", 9, 9)
    assert text_of(files_of(find_study("demo").version)).startswith("# A remark")


def test_a_step_removed_meanwhile_comes_back_whole(researcher, colleague):
    open_study(questionnaire(COLOUR), INFORMATION)
    form = OpenForm(researcher, f"{DESIGN}steps/survey/")
    colleague.post(DESIGN, {"action": "remove survey"})
    assert "It is back" in form.send({"f.title": "Mine"}).html
    assert (definition().steps[2].title, list(definition().columns)) == ("Mine", ["colour"])


def test_like_wording_gets_ids_of_its_own(researcher):
    open_study(INFORMATION)
    for _ in range(2):
        form = OpenForm(researcher, f"{DESIGN}steps/?type=questionnaire")
        form = form.send({"f.questions:new": "text", "action": "add f.questions"})
        form.send({"f.title": "Version", "f.questions.0.text": "公平?"})
    assert [step.id for step in definition().steps[2:]] == ["version_2", "version_3"]
    assert list(definition().columns) == ["item", "item_2"]


def test_a_draft_says_why_it_waits_and_holds_back_the_opening(researcher):
    study = open_study(LOANS)
    arrive().advance()
    researcher.post("/studies/demo/pause/")
    page = OpenForm(researcher, f"{DESIGN}steps/loans/").send({"f.group.protected": "Tenant"}).html
    assert "Its cases were “Woman” or “Man”" in page
    assert "not in the study yet" in researcher.get(f"{DESIGN}print/").text
    researcher.post("/studies/demo/open/")
    assert (find_study("demo").state, find_study("demo").digest) == ("paused", study.digest)


def test_answers_are_exported_with_every_wording_that_they_were_given_to(researcher):
    study = open_study(questionnaire(COLOUR))
    arrive().advance()
    form = OpenForm(researcher, f"{DESIGN}steps/survey/")
    assert "already answered colour" in form.send({"f.questions.0.text": "Party?"}).html
    (row,) = [row for row in exported(study)["codebook.csv"] if row["column"] == "colour"]
    assert row["wording"] == "Party? [in another version: Colour?]"


def test_two_images_of_one_name_stay_apart(researcher):
    open_study(INFORMATION, INFORMATION | {"id": "other"})
    for step, content in (("about", PNG), ("other", PNG + b"other")):
        OpenForm(researcher, f"{DESIGN}steps/{step}/").send(
            attachment=upload("chart.png", content), description="Chart"
        )
    assert len({step.text for step in definition().steps[1:]}) == 2


def test_the_yaml_view_marks_faulty_lines_and_a_live_edit_shows_its_difference(researcher):
    open_study(LOANS)
    (under_way := arrive()).advance(1)
    text = study_text(LOANS | {"tasks": "many"})
    form = OpenForm(researcher, f"{DESIGN}source/").send(text=text)
    assert f"<mark>{text.splitlines().index('  tasks: many') + 1}</mark>" in form.html
    saved = form.send(text=study_text(LOANS | {"tasks": 5}))
    difference = researcher.get(re.search(r'href="([^"]+)">these changes', saved.html)[1]).text
    assert "<del>-  tasks: 3</del><ins>+  tasks: 5</ins>" in difference
    assert ["of 3" in under_way.advance(1).text, "of 5" in arrive("new").advance(1).text] == [
        True,
        True,
    ]
    files = unzip(researcher.get(f"{DESIGN}versions/{find_study('demo').digest}/files/"))
    assert files == {"study.yaml": study_text(LOANS | {"tasks": 5}).encode()}


def test_an_image_is_served_from_this_site_and_no_other(researcher, client):
    open_study(INFORMATION | {"text": "![Tracker](https://other.example/pixel.png)"})
    form = OpenForm(researcher, f"{DESIGN}steps/about/")
    assert "Describe the image" in form.send(attachment=upload("My Chart.PNG", PNG)).html
    form.send(attachment=upload("My Chart.PNG", PNG), description='A "chart"')
    ((address, description),) = re.findall(
        r'<img src="([^"]+)" alt="([^"]*)"', arrive().advance(1).html
    )
    assert (Client().get(address).content, description) == (PNG, "A &quot;chart&quot;")
    form = OpenForm(researcher, f"{DESIGN}steps/about/")
    assert "is not a PNG" in form.send(attachment=upload("x.png", "<svg/>"), description="x").html


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_page_previews_in_every_condition_and_prints(researcher, name):
    study = open_example(name)
    base, conditions = f"/studies/{name}/design/", list(study.definition.conditions)
    for position, (step, _) in enumerate(study.definition.pages):
        query = f"?page={position}&condition={conditions[position % len(conditions)]}"
        assert step.title in researcher.get(f"{base}preview/page/{query}").text
    printed = Visitor.__new__(Visitor)
    printed.client = researcher
    text = printed.request(f"{base}print/", None).text
    assert all(
        column.wording in text
        for column in study.definition.columns.values()
        if "Result of" not in column.wording
    )
    assert not study.participants.exists()


def test_a_preview_shows_the_condition_and_conditional_questions(researcher):
    open_example("tweet-trust")
    url = "/studies/tweet-trust/design/preview/page/?page=20&condition=good-"
    assert ["<mark>" in researcher.get(url + kind).text for kind in ("faithful", "none")] == [
        True,
        False,
    ]
    why = {"type": "text", "id": "why", "text": "Why red?", "show_if": {"colour": "Red"}}
    open_study(questionnaire(COLOUR), questionnaire(why, id="later"))
    assert (
        "“Why red?” is asked only if your answer to “Colour?” is “Red”"
        in researcher.get(f"{DESIGN}print/").text
    )


def test_a_persons_page_replays_exactly_what_they_saw_and_chose(researcher):
    study = open_study(questionnaire(COLOUR | {"shuffle": True}), LOANS)
    visitor = arrive()
    seen = [visitor.advance(1), visitor.submit(colour="Blue"), visitor.submit(choice="2")]
    open_study(questionnaire(COLOUR | {"text": "Reworded?"}), LOANS | {"cases": 9})
    (replayer := Visitor.__new__(Visitor)).client = researcher
    for position, checked in ((1, {"colour": ["Blue"]}), (2, {"choice": ["2"]})):
        again, then = (
            replayer.request(f"/studies/demo/people/1/pages/{position}/", None),
            seen[position - 1],
        )
        main = [page.text.split("A study")[2].split("Continue")[0] for page in (again, then)]
        assert (main[0].strip() in main[1], again.options, again.checked) == (
            True,
            then.options,
            checked,
        )
    assert "Model 2" in researcher.get("/studies/demo/people/1/").text
    assert len(exported(study)["participants.csv"]) == 1


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_has_every_word_with_its_blanks(language):
    blanks = [
        {key: set(BLANK.findall(text)) for key, text in shipped(one).items()}
        for one in ("en", language)
    ]
    assert blanks[0] == blanks[1]


def test_every_word_a_participant_sees_can_be_replaced():
    words = {
        key: "⁂ " + " ".join(f"{{{name}}}" for name in BLANK.findall(text))
        for key, text in shipped("en").items()
    }
    own = (
        {"label": "⁂", "protected": "1", "reference": "2"},
        {"label": "⁂", "positive": "1", "negative": "2"},
    )
    loans = LOANS | {
        "title": "⁂",
        "case": "⁂",
        "group": own[0],
        "qualification": own[1],
        "outcome": own[1],
    }
    number = {"type": "number", "id": "n", "text": "⁂", "optional": True}
    steps = [CONSENT | {"title": "⁂"}, loans, questionnaire(number, title="⁂")]
    open_study(
        steps=steps,
        title="⁂",
        contact="⁂",
        language="ar",
        words=words,
        endings={"complete": {"code": "1"}},
    )
    visitor, pages = arrive(), []
    while visitor.page.action:
        pages += [
            visitor.page,
            visitor.submit(n="x"),
            Visitor(visitor.page.url + "withdraw/").page if pages else visitor.page,
        ]
        visitor.advance(1)
    assert {
        word for page in [*pages, visitor.page] for word in re.findall("[A-Za-z]+", page.text)
    } == {"Prolific"}
    assert '<html lang="ar" dir="rtl">' in visitor.page.html


def test_german_is_one_setting():
    open_study(LOANS, language="de")
    visitor = arrive()
    assert "Ja, ich möchte teilnehmen" in visitor.page.text
    assert all(words in visitor.advance(1).text for words in ["Aufgabe 1 von 3"])
    assert "Welches Modell ist besser? Wählen Sie das Modell" in visitor.submit().text


SCALARS = st.text(
    st.characters(exclude_categories=["Cs", "Cc"], include_characters="\n#:-,"), max_size=12
) | st.sampled_from(["null", "true", "007", "1e3", "~", "No", "12"])
VALUES = st.recursive(
    SCALARS | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(SCALARS, inner, max_size=3),
    max_leaves=6,
)


@given(VALUES, st.integers(0, 7))
def test_any_value_survives_being_written_into_a_file(value, place):
    text = EXAMPLES["tweet-trust"].read_text("utf-8")
    data = data_of(text)
    data["steps"][place]["text"] = value
    data["steps"][5]["questions"][0]["points"].append("An aliased list, changed in one place")
    assert data_of(rewritten(text, data)) == data


@given(st.permutations("abcde"), st.sets(st.sampled_from("abcde"), max_size=2), st.integers(0, 5))
def test_merging_keeps_my_order_and_their_additions_and_removals(order, removed, place):
    base = [{"id": name} for name in "abcde"]
    theirs = [entry for entry in base if entry["id"] not in removed]
    theirs.insert(place, {"id": "new"})
    names = [entry["id"] for entry in merged(base, [{"id": name} for name in order], theirs)]
    assert names.count("new") == 1
    assert [name for name in names if name != "new"] == [
        name for name in order if name not in removed
    ]


def test_rules_and_metrics_in_force_are_in_sight(researcher):
    open_example("job-matching")
    base = "/studies/job-matching/design/"
    rules = researcher.get(f"{base}parts/exclusions/").text
    assert "age is 18 to 24 and programming_years is at least" in rules
    assert 'name="f.exclusions.unfinished"' in rules.partition("<details")[0]
    step = researcher.get(f"{base}steps/tasks/").text
    assert ">disparate impact</label>" in step.partition("More settings")[0]


def test_pages_with_nothing_set_say_what_they_are_for(researcher):
    open_study(language="de")
    assert "Add a quota, such as" in researcher.get(f"{DESIGN}parts/quotas/").text
    assert shipped("de")["full_text"] in researcher.get(f"{DESIGN}parts/endings/").text


def test_a_step_is_saved_and_previewed_and_the_versions_say_what_changed(researcher):
    open_study(questionnaire(COLOUR), INFORMATION | {"title": "About"})
    shown = OpenForm(researcher, f"{DESIGN}steps/about/").send({"f.text": "New"}, preview="")
    assert shown.url == f"{DESIGN}preview/?page=2"
    researcher.post(DESIGN, {"action": "up about"})
    OpenForm(researcher, f"{DESIGN}parts/settings/").send({"f.title": "Other"})
    researcher.post(DESIGN, {"action": "remove about"})
    assert re.findall('class="anywhere">([^<]*)', researcher.get(f"{DESIGN}versions/").text) == [
        "Removed “About”",
        "Changed the settings",
        "Reordered the steps",
        "Changed “About”",
        "The first version",
    ]


def test_a_name_may_be_typed_as_words_and_every_example_is_described(researcher):
    assert all(f"<dt>{name}</dt>" in researcher.get("/add/").text for name in EXAMPLES)
    added = researcher.post("/add/", {"origin": "tweet-trust", "slug": " Loan Models "})
    assert added.url == "/studies/loan-models/design/"
