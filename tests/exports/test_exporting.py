import io
import json
import tracemalloc
import zipfile
from functools import partial

import pandas as pd
import pyreadstat
import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.studies import (
    CHECK,
    COLOUR,
    LOANS,
    checked,
    exported,
    open_example,
    open_study,
    questionnaire,
    rows_of,
    unzip,
)
from tests.support.visitor import arrive
from weighin.analysis.erasure import erase
from weighin.errors import InputError
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import FORMATS, export_files
from weighin.fieldwork.counts import count_participants
from weighin.fieldwork.versions import load_study
from weighin.rehearsal.simulation import rehearse
from weighin.studies.models import Role
from weighin.tables.folder import write_folder

pytestmark = pytest.mark.django_db
read_excel = partial(pd.read_excel, engine="openpyxl")
DATA = "/studies/demo/export/data/"
REMARK = {"type": "text", "id": "remark", "text": "Remarks?", "max_length": 20_000}
CHANGE = {"type": "number", "id": "to", "text": "Change?"}
PETS = {"type": "multiple", "id": "pets", "text": "Pets?", "options": ["Cat, old", "Dog", "Fish"]}


def written(study, folder, format, **options):
    write_folder(folder, export_files(Snapshot(study), format=format, **options))
    return folder


def answered(remark="=SUM(A1)"):
    study = open_study(questionnaire(REMARK, CHANGE, PETS, COLOUR))
    arrive("secret-id").advance(remark=remark, to="-4", pets=["Cat, old", "Fish"], colour="Blue")
    return study


@pytest.mark.parametrize("example", ["job-matching", "tweet-trust"])
def test_every_format_holds_the_same_rows_and_describes_every_column(example, tmp_path):
    study = rehearse(open_example(example), 12)
    csv, xlsx, spss = (written(study, tmp_path / one, one, everyone=True) for one in FORMATS)
    sheets = read_excel(xlsx / "data.xlsx", sheet_name=None)
    codebooks = [pd.read_csv(folder / "codebook.csv") for folder in (csv, xlsx, spss)]
    for name in codebooks[0].table.unique():
        plain, (labelled, _) = (
            pd.read_csv(csv / f"{name}.csv"),
            pyreadstat.read_sav(spss / f"{name}.sav"),
        )
        for frame, codebook in zip((plain, sheets[name], labelled), codebooks, strict=True):
            assert list(frame) == list(codebook[codebook.table == name].column)
            assert len(frame) == len(plain) > 0
            for column in plain.select_dtypes("number").dropna(axis=1, how="all"):
                if frame[column].dtype.kind in "if" and column not in ("subset", "item"):
                    assert list(frame[column]) == pytest.approx(list(plain[column]), nan_ok=True)
    counts = count_participants(study)
    assert (len(sheets["participants"]), sheets["participants"].included.sum()) == (
        counts.began,
        counts.included,
    )


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    study = answered()
    (plain,) = exported(study)["participants.csv"]
    assert (plain["remark"], plain["to"]) == ("'=SUM(A1)", "-4")
    sheet = read_excel(written(study, tmp_path, "xlsx") / "data.xlsx").iloc[0]
    assert (sheet["remark"], sheet["to"]) == ("=SUM(A1)", -4)
    frame, about = pyreadstat.read_sav(written(study, tmp_path, "spss") / "participants.sav")
    names = ["remark", "to_1", "pets.1", "pets.2", "pets.3", "colour"]
    assert frame[names].iloc[0].tolist() == ["=SUM(A1)", -4, 1, 0, 1, 2]
    assert about.variable_value_labels["colour"] == {1: "Red", 2: "Blue"}
    assert about.column_names_to_labels["pets.1"] == "Cat, old (Pets?)"


def test_a_very_long_answer_is_whole_in_every_format(tmp_path):
    remark = "😀" * 19_999 + "!"
    study = answered(remark)
    frame, _ = pyreadstat.read_sav(written(study, tmp_path, "spss") / "participants.sav")
    assert "".join(frame.filter(like="remark.part").iloc[0]) == remark
    written(study, tmp_path, "xlsx")
    assert pd.read_csv(tmp_path / "participants.csv").remark[0] == remark


def test_a_table_with_too_many_rows_for_excel_goes_beside_the_workbook(tmp_path, monkeypatch):
    study = open_study(LOANS)
    arrive().advance()
    monkeypatch.setattr("weighin.tables.workbook.MAX_ROWS", 6)
    sheets = read_excel(written(study, tmp_path, "xlsx") / "data.xlsx", sheet_name=None)
    assert (len(sheets["choices"]), "cases" in sheets) == (6, False)
    assert "All of it is in cases.csv" in sheets["about"].iloc[-1, 0]
    assert rows_of((tmp_path / "cases.csv").read_bytes()) == exported(study)["cases.csv"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_study_exports(researcher, format):
    open_study(LOANS)
    assert "Nobody has taken part" in researcher.get("/studies/demo/export/").text
    assert "codebook.csv" in unzip(researcher.get(DATA, {"format": format}))


def test_an_edit_never_shrinks_the_export_even_if_a_question_changes_its_type(tmp_path):
    study = answered("words")
    load_study("demo", checked(questionnaire(CHANGE | {"id": "remark"})))
    arrive("later").advance(remark="5")
    people = exported(study)["participants.csv"]
    assert [(row["remark"], row["to"]) for row in people] == [("words", "-4"), ("5", "")]
    frame, _ = pyreadstat.read_sav(written(study, tmp_path, "spss") / "participants.sav")
    assert list(frame.remark) == ["words", "5"]


def test_people_answer_during_a_download_and_it_stays_one_moment(researcher):
    study = open_study(LOANS, CHECK)
    visitors = [arrive(f"p{number}") for number in range(50)]
    for visitor in visitors:
        visitor.advance(2)
    chunks = iter(researcher.get(DATA, {"everyone": "on"}).streaming_content)
    received = next(chunks)
    assert "Another download" in researcher.get(DATA, follow=True).text
    for visitor in visitors:
        assert "DONE" in visitor.advance(colour="Blue").text
        received += next(chunks, b"")
    archive = zipfile.ZipFile(io.BytesIO(received + b"".join(chunks)))
    people, choices = (rows_of(archive.read(f"{name}.csv")) for name in ("participants", "choices"))
    assert [(row["outcome"], row["flags"], row["colour"]) for row in people] == [
        ("in_progress", "", "")
    ] * 50
    assert len(choices) == 50 * 2
    assert len(rows_of(unzip(researcher.get(DATA, {"everyone": "on"}))["choices.csv"])) == 50 * 6
    assert "failed_check:check" in json.loads(exported(study)["participants.csv"][0]["flags"])


@pytest.mark.parametrize("format", FORMATS)
def test_a_download_that_loses_rows_midway_fails_visibly(researcher, format):
    study = answered()
    chunks, received = (
        iter(researcher.get(DATA, {"format": format}).streaming_content),
        io.BytesIO(),
    )
    received.write(next(chunks))
    erase(study.participants.get(), None)
    with pytest.raises(InputError, match="erased"):
        received.writelines(chunks)
    assert not zipfile.is_zipfile(received)
    assert "The download broke off" in researcher.get("/studies/demo/export/").text


def test_the_first_file_comes_before_any_answer_is_read_and_questions_are_read_once():
    snapshot = Snapshot(rehearse(open_example("job-matching"), 5))
    with CaptureQueriesContext(connection) as queries:
        next(iter(export_files(snapshot, format="xlsx")))
        assert not [query for query in queries if "fieldwork_answer" in query["sql"]]
        first = list(snapshot.known(snapshot.people))
        assert list(snapshot.known(snapshot.people[1:3])) == first[1:3]
    assert sum("fieldwork_answer" in query["sql"] for query in queries) == 1


def test_memory_does_not_grow_with_the_answers(monkeypatch):
    monkeypatch.setattr("weighin.exports.snapshot.BATCH", 5)
    study = open_study(LOANS | {"tasks": 40})

    def peak(people):
        snapshot = Snapshot(rehearse(study, people))
        tracemalloc.start()
        for _, chunks in export_files(snapshot):
            assert sum(map(len, chunks))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60) * 1.5 > peak(180)


def test_ids_are_for_editors_who_ask_and_every_export_is_logged(
    client, django_user_model, tmp_path
):
    study, user = answered(), django_user_model.objects.create_user("viewer")
    study.members.create(user=user, role=Role.VIEWER)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    assert client.get(DATA, {"with_ids": "on", "format": "spss"}).status_code == 403
    assert b"secret-id" not in b"".join(unzip(client.get(DATA)).values())
    assert "is not a format" in client.get(DATA, {"format": "pdf"}, follow=True).text
    call_command("export", "demo", "--out", tmp_path, "--with-ids", "--format", "spss")
    assert pyreadstat.read_sav(tmp_path / "participants.sav")[0].external_id[0] == "secret-id"
    logged = study.events.filter(action="exported").order_by("pk").values_list("actor", "detail")
    assert list(logged) == [("viewer", "data"), ("", "data as SPSS, with platform ids")]


def test_exporting_again_removes_the_earlier_export_and_nothing_else(tmp_path):
    answered()
    (tmp_path / "scores.csv").write_text("my own")
    call_command("export", "demo", "--out", tmp_path, "--with-ids")
    call_command("export", "demo", "--out", tmp_path, "--format", "xlsx")
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"README.txt", "codebook.csv", "data.xlsx", "scores.csv"}
