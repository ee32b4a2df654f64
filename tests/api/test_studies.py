import pytest

from tests.support.studies import LABELLING, LOANS, rows_of, study_text, unzip, upload, work
from tests.support.visitor import arrive
from weighin.studies.models import Event, Study

DEMO = "/api/studies/demo/"


def texts(word):
    rows = (f"{n},A {word} text {n},{('good', 'bad')[n % 2]},good" for n in range(4))
    return "\n".join(["item,text,truth,prediction", *rows])


def refusal(response, status=400):
    assert response.status_code == status
    return response.json()["detail"]


def test_a_study_goes_from_yaml_to_results_and_is_deleted(api):
    created = api.post("/api/studies/", {"slug": "demo", "yaml": study_text(LOANS)})
    assert (created.status_code, created.data["role"], created.data["state"]) == (
        201,
        "owner",
        "draft",
    )
    assert "/s/demo/?PROLIFIC_PID=" in created.data["links"]["prolific"]
    assert "is not open" in refusal(api.post(f"{DEMO}pause/"))
    assert [api.post(f"{DEMO}{act}/").data["state"] for act in ("open", "pause", "open")] == [
        "open",
        "paused",
        "open",
    ]
    arrive("a").advance()
    arrive("b").advance(2)
    assert "Close the study" in refusal(api.delete(f"{DEMO}?confirm=demo"))
    job = f"/api/jobs/{api.post(f'{DEMO}close/').data['analysis']}/"
    assert "no results" in refusal(api.get(f"{job}files.zip"))
    work()
    done = api.get(job).data
    assert (done["state"], done["stale"], done["study"]) == ("done", False, "demo")
    assert set(unzip(api.get(f"{job}files.zip"))) == set(done["files"])
    assert len(rows_of(api.get(f"{job}files/utilities.csv").content)) == 1
    assert api.get(f"{job}files/segments.png").content.startswith(b"\x89PNG")
    api.post(f"{DEMO}participants/2/overrule/", {"decision": "include", "reason": "Enough"})
    assert api.get(job).data["stale"]
    assert "?confirm=demo" in refusal(api.delete(DEMO))
    assert api.delete(f"{DEMO}?confirm=demo").status_code == 204
    assert not Study.objects.exists()
    assert list(
        Event.objects.filter(actor="ada").order_by("pk").values_list("action", flat=True)
    ) == [
        *(
            "created",
            "opened",
            "paused",
            "opened",
            "closed",
            *["exported"] * 3,
            "included by hand",
            "deleted",
        )
    ]


def test_a_study_starts_from_an_example_or_a_copy(api):
    first = api.post("/api/studies/", {"slug": "one", "example": "tweet-trust"}).data
    second = api.post("/api/studies/", {"slug": "two", "copy_of": "one"}).data
    assert first["version"] == second["version"]
    assert [row["slug"] for row in api.get("/api/studies/").data["results"]] == ["one", "two"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"slug": "new"}, "exactly one of"),
        ({"slug": "new", "example": "job-matching", "copy_of": "demo"}, "exactly one of"),
        ({"slug": "demo", "example": "job-matching"}, "already"),
        ({"slug": "new", "copy_of": "nothing"}, "no study called"),
        ({"slug": "new", "exampel": "job-matching"}, "Did you mean “example”?"),
        ({"slug": "new", "yaml": "title: A\nstep: []"}, "study.yaml, line 2"),
        ({"slug": "new", "yaml": study_text(LABELLING)}, "“texts.csv” is missing"),
        ({"example": "job-matching"}, "slug: This field is required."),
        ([], "Expected a dictionary"),
    ],
)
def test_bad_input_is_explained_and_creates_nothing(api, study, given, message):
    assert message in refusal(api.post("/api/studies/", given))
    assert Study.objects.count() == 1


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[" * 100_000, 400), ('{"\\ud800": 1}', 400), (f'"{"a" * 3_000_000}"', 413)],
    ids=["broken", "deep", "surrogate", "large"],
)
def test_unreadable_json_is_refused(api, body, status):
    assert refusal(api.post("/api/studies/", body, content_type="application/json"), status)


def test_tables_are_uploaded_and_replaced(api, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2000

    def post(url, name, word, **fields):
        return api.post(url, fields | {"tables": [upload(name, texts(word))]}, format="multipart")

    base = post(
        "/api/studies/", "texts.csv", "long" * 200, slug="demo", yaml=study_text(LABELLING)
    ).data["version"]
    assert "no table “text.csv”" in refusal(post(f"{DEMO}versions/", "text.csv", "new", base=base))
    saved = post(f"{DEMO}versions/", "texts.csv", "new", base=base).data
    assert saved["tables"] == ["texts.csv"]
    files = unzip(api.get(f"{DEMO}versions/{saved['digest']}/files.zip"))
    assert files["texts.csv"].decode() == texts("new")
    assert [row["digest"] for row in api.get(f"{DEMO}versions/").data["results"]] == [
        saved["digest"],
        base,
    ]


def test_concurrent_edits_merge_or_conflict(api, study):
    base = study.version.digest
    text = api.get(f"{DEMO}versions/{base}/").data["yaml"]

    def save(yaml, **fields):
        return api.post(f"{DEMO}versions/", {"base": base, "yaml": yaml} | fields)

    save(text.replace("A study", "Theirs"))
    merged = save(text + "places: 7\n").data
    assert ("title: Theirs" in merged["yaml"], "places: 7" in merged["yaml"]) == (True, True)
    conflict = save(mine := text.replace("A study", "Mine"))
    assert "title: they made it “Theirs”" in refusal(conflict, 409)
    assert conflict.data["newest"] == merged["digest"] == api.get(DEMO).data["version"]
    final = save(mine, overrides=conflict.data["newest"]).data["yaml"]
    assert ("title: Mine" in final, "places: 7" in final) == (True, True)
    assert "no such version" in refusal(save(mine, base="0" * 64))


def test_closing_is_scheduled_and_cancelled(api, study):
    url = f"{DEMO}closing/"
    assert (
        api.put(url, {"closes_at": "2999-01-01T12:00+02:00"}).data["closes_at"]
        == "2999-01-01T10:00:00Z"
    )
    assert "has passed" in refusal(api.put(url, {"closes_at": "2001-01-01T12:00"}))
    assert "no target" in refusal(api.put(url, {"closes_at_target": True}))
    assert api.put(url, {}).data["closes_at"] is None


def test_a_rehearsal_can_be_read_but_not_run(api, study):
    assert api.post(f"{DEMO}rehearse/", {"participants": 4}).status_code == 202
    work()
    rehearsal = api.get("/api/studies/demo-rehearsal/").data
    assert (rehearsal["rehearsal_of"], rehearsal["funnel"][0]["left"], rehearsal["links"]) == (
        "demo",
        4,
        {},
    )
    assert "is a rehearsal" in refusal(api.post("/api/studies/demo-rehearsal/open/"))


def test_an_exploratory_analysis_is_listed_but_is_not_the_studys_own(api, study):
    url = f"{DEMO}analyses/"
    main = api.post(url, {"seed": 3}).data
    other = api.post(url, {"exclusions": {"unfinished": False}}).data
    assert other["settings"] == {"segments": None, "seed": 0, "exclusions": {"unfinished": False}}
    assert [row["id"] for row in api.get(url).data["results"]] == [other["id"], main["id"]]
    assert api.get(DEMO).data["analysis"] == main["id"]
    assert "not an exclusion rule" in refusal(api.post(url, {"exclusions": {"slow": True}}))
