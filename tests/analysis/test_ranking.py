import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from tests.support.studies import LOANS, confirm_upload, open_study, rows_of, unzip, upload, work
from weighin.analysis import scheduling
from weighin.analysis.erasure import erase
from weighin.dashboard.models import StagedUpload
from weighin.errors import InputError
from weighin.rehearsal.simulation import rehearse
from weighin.science.ranking.scorer import SegmentScorer, segment_scorer
from weighin.studies.models import CandidateModels

pytestmark = pytest.mark.django_db
PAGE = "/studies/demo-rehearsal/results/ranking/"
API = "/api/studies/demo-rehearsal/ranking/"
STEP = LOANS | {"metrics": ["specificity", "sensitivity", "precision"], "tasks": 15}


def cases(twin=False):
    generator = np.random.default_rng(0)
    truth, protected = generator.integers(2, size=(2, 1000))
    slip = generator.random(1000) < 0.3
    columns = {"id": [f"Secret{n}" for n in range(1000)], "truth": truth, "protected": protected}
    models = {"eager": truth | slip, "wary": truth & ~slip, "never": 0 * truth}
    if twin:
        models["twin"] = np.r_[1 - models["eager"][:5], models["eager"][5:]]
    return pd.DataFrame(columns | models).to_csv(index=False)


def rehearsed(tastes):
    return rehearse(
        open_study(STEP), len(tastes), tastes={f"p{n}": one for n, one in enumerate(tastes)}
    )


@pytest.fixture
def rehearsal():
    return rehearsed([{"sensitivity": 20}] * 60 + [{"specificity": 20}] * 25)


def rank(folder, *options, slug="demo-rehearsal", twin=False):
    (folder / "cases.csv").write_text(cases(twin))
    call_command("rank", slug, folder / "cases.csv", *options, stdout=(said := io.StringIO()))
    return said.getvalue()


def test_the_command_ranks_without_a_worker_and_the_bundle_repeats_it(rehearsal, tmp_path, capsys):
    said = rank(tmp_path, "--out", tmp_path / "out")
    assert "may be chance" not in said
    assert "Winner by majority: eager (probability" in said
    assert "1 candidate, such as never (precision)" in said
    rows = rows_of((tmp_path / "out/ranking.csv").read_bytes())
    firsts = {row["segment"]: row for row in rows if row["rank"] == "1"}
    assert {key: row["model"] for key, row in firsts.items()} == {
        "all": "eager",
        "1": "eager",
        "2": "wary",
    }
    assert float(firsts["all"]["share_low"]) < 60 / 85 < float(firsts["all"]["share_high"])
    never = rows_of((tmp_path / "out/candidates.csv").read_bytes())[2]
    assert (never["undefined"], never["regret_all"]) == ("precision", "")
    assert "Choosing a model" in (tmp_path / "out/report.html").read_text()

    call_command("analyze", "bundle", tmp_path / "out/replication.zip", "--out", tmp_path / "again")
    assert "result tables match" in capsys.readouterr().out
    assert (tmp_path / "again/ranking.csv").exists()

    generator = np.random.default_rng(1)
    features = pd.DataFrame(
        {"x": generator.normal(size=600), "woman": generator.integers(2, size=600)}
    )
    truth = (features.x + generator.normal(size=600) > 0).astype(int)
    eager, wary = {0: 1, 1: 4}, {0: 4, 1: 1}
    for file in ("ranking.json", "summary.json"):
        for segment, expected in ((1, eager), (2, wary)):
            scorer = segment_scorer(tmp_path / "out" / file, segment, protected="woman")
            search = GridSearchCV(
                LogisticRegression(), {"class_weight": [None, eager, wary]}, scoring=scorer
            )
            assert search.fit(features, truth).best_params_ == {"class_weight": expected}
    with pytest.raises(ValueError, match="from 1 to 2"):
        segment_scorer(tmp_path / "out/ranking.json", 0, protected="woman")


def test_a_scorer_needs_the_favourable_class():
    features, truth = np.array([[0, 0], [1, 1], [0, 1], [1, 0]]), np.array(["no", "yes"] * 2)
    model = LogisticRegression().fit(features, truth)
    with pytest.raises(ValueError, match="Pass positive="):
        SegmentScorer({"accuracy": 2}, protected=1)(model, features, truth)
    assert SegmentScorer({"accuracy": 2}, protected=1, positive="yes")(model, features, truth) == 2
    with pytest.raises(ValueError, match="Pass qualified="):
        SegmentScorer({"counterfactual_fairness": 1}, protected=1)


def test_a_lead_that_other_cases_could_reverse_is_pointed_out(rehearsal, tmp_path):
    assert re.search(r"eager and twin differ .* may be chance", rank(tmp_path, twin=True))


def test_coin_flips_choose_no_model(tmp_path):
    rehearsed([{}] * 40)
    said = rank(tmp_path)
    assert "No model is chosen: the choices cannot be told from coin flips" in said
    assert "Winner" not in said
    with pytest.raises(InputError, match=r"Nobody has taken part.*demo-rehearsal"):
        rank(tmp_path, slug="demo")


def test_a_winner_unlike_any_task_is_called_an_extrapolation(tmp_path):
    study = open_study(STEP | {"metrics": ["accuracy"]})
    rehearse(study, 30, tastes={f"p{n}": {"accuracy": 20} for n in range(30)})
    said = rank(tmp_path, "--models", "never")
    assert re.search(r"never lies outside.*accuracy is 0\.\d+, and they saw 0.750 to 1.000", said)


def test_the_page_previews_keeps_no_rows_and_follows_the_analysis(rehearsal, researcher):
    refused = researcher.post(PAGE, {"table": upload("cases.csv", "truth,sex,m\n1,1,1")})
    assert "with “Protected value”: either 1 or 0" in refused.text
    assert "<details open>" in refused.text
    preview = researcher.post(PAGE, {"table": upload("cases.csv", cases())})
    assert "“id” (an id)" in preview.text
    assert b"Secret" not in bytes(StagedUpload.objects.get().content)
    assert not CandidateModels.objects.exists()

    confirm_upload(researcher, PAGE, "cases.csv", cases())
    work()
    assert "Who loses most" in researcher.get(PAGE).text
    first = scheduling.latest_analysis(rehearsal)
    assert "ranking_shares.png" in unzip(researcher.get(f"/analyses/{first.pk}/all.zip"))

    erase(rehearsal.participants.first(), None)
    assert first.output_names() == []
    assert "Who loses most" not in researcher.get(PAGE).text
    work()
    assert b"Who loses most" in scheduling.latest_analysis(rehearsal).output("report.html")

    researcher.post(PAGE, {"remove": "1"})
    work()
    assert scheduling.latest_analysis(rehearsal).output("ranking.json") is None


def test_the_api_previews_ranks_and_removes(rehearsal, researcher):
    def post(**options):
        return researcher.post(API, {"table": upload("cases.csv", cases()), **options})

    assert post(preview=True).json()["analysis"] is None
    assert researcher.get(API).json()["file"] is None
    assert "Did you mean “wary”" in post(models=["warry"]).json()["detail"]
    assert post(models=["eager", "wary"]).status_code == 202
    work()
    answer = researcher.get(API).json()
    assert answer["ranking"]["winners"]["majority"]["model"] == "eager"
    assert answer["ranking"] == json.loads(
        scheduling.latest_analysis(rehearsal).output("ranking.json")
    )
    assert researcher.delete(API).status_code == 204
    assert researcher.get(API).json()["ranking"] is None
