import json
import re
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pytest
from django.core.management import call_command
from scipy.stats import entropy

from tests.support.studies import open_example, rows_of, work
from weighin.analysis.stimuli.corpus import fetch_davidson, read_corpus
from weighin.analysis.stimuli.report import run_stimuli
from weighin.errors import InputError
from weighin.science.stimuli.build import build_stimuli
from weighin.science.stimuli.l2x import loss_and_gradient, train_selector
from weighin.science.stimuli.subsets import divergences
from weighin.science.stimuli.texts import Bags
from weighin.science.work import ignore_progress
from weighin.steps.labelling import Labelling
from weighin.studies.files import EXAMPLES, read_study
from weighin.tables.writer import csv_bytes

PRACTICE = EXAMPLES["tweet-trust"].with_name("practice-posts.csv")


@pytest.fixture
def mirror(settings, tmp_path):
    """Serves whatever the test puts at the returned path, in place of the pinned address."""
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        settings.DATA_DIR, settings.DAVIDSON_MIRROR = (
            tmp_path,
            f"http://127.0.0.1:{server.server_port}/served",
        )
        yield tmp_path / "served"
        server.shutdown()


def assert_usual(summary):
    good, medium, bad = (summary["systems"][name] for name in ("good", "medium", "bad"))
    assert good["accuracy"] >= 0.955
    assert 0.72 <= medium["accuracy"] <= 0.80
    assert bad["accuracy"] <= 0.045
    assert min(system["fidelity"]["faithful"] for system in (good, medium, bad)) >= 0.97
    return max(system["fidelity"]["placebic"] for system in (good, medium, bad))


@pytest.mark.django_db
def test_one_click_swaps_in_the_real_tweets(reference, mirror, researcher):
    mirror.write_bytes((reference / "corpora/davidson/labeled_data.csv").read_bytes())
    study = open_example("tweet-trust")
    assert "model-written and model-labelled" in researcher.get("/studies/tweet-trust/design/").text
    page = researcher.post("/stimuli/", {"study": "tweet-trust", "seed": 0})["Location"]
    work()
    assert assert_usual(json.loads(researcher.get(page + "summary.json").content)) <= 0.82
    assert "<mark>" in researcher.get(page).text
    assert (
        "Davidson, Warmsley, Macy and Weber" in researcher.get("/studies/tweet-trust/design/").text
    )
    study.refresh_from_db()
    subsets = study.definition.step_of_type(Labelling).subsets
    assert [len(items) for items in subsets] == [15] * 10
    for items in subsets:
        assert sum(item.truth == "offensive" for item in items) in (7, 8)
        right = [
            sum(item.verdicts[name].prediction == item.truth for item in items)
            for name in ("good", "medium", "bad")
        ]
        assert right in ([good, medium, 15 - good] for good in (14, 15) for medium in (11, 12))
    errors = sum(
        item.verdicts["good"].prediction != item.truth for items in subsets for item in items
    )
    assert errors in (3, 4, 5)
    mirror.unlink()
    texts = read_corpus("davidson", fetch_davidson()).texts
    assert not [text for text in texts if re.search(r"@\w|https?:|&#?\w+;|t\.co/", text)]


def test_a_download_that_fails_or_differs_is_refused(mirror):
    with pytest.raises(InputError, match="could not be downloaded"):
        fetch_davidson()
    mirror.write_text("text,label\n")
    with pytest.raises(InputError, match="SHA-256 differs"):
        fetch_davidson()


def test_the_banking_corpus_needs_no_change_of_code(reference, tmp_path):
    rows = [
        row
        for name in ("train", "test")
        for row in rows_of((reference / f"corpora/banking77/{name}.csv").read_bytes())
    ]
    with pytest.raises(InputError, match="there are 77 labels"):
        read_corpus("test.csv", (reference / "corpora/banking77/test.csv").read_bytes())
    wanted = [
        row
        for row in rows
        if re.search("cash|atm|transfer", row["category"]) and "top" not in row["category"]
    ]
    table = [
        [row["text"], "transfer" if "transfer" in row["category"] else "cash"] for row in wanted
    ]
    (tmp_path / "in.csv").write_bytes(csv_bytes(["Query", "Category"], table))
    call_command(
        "stimuli", "build", tmp_path / "in.csv", "--out", tmp_path, "--text-column", "query"
    )
    assert assert_usual(json.loads((tmp_path / "summary.json").read_text())) < 0.9
    assert len(rows_of((tmp_path / "evaluation.csv").read_bytes())) == 3 * 2 * 7


def test_the_shipped_stimuli_are_what_the_pipeline_builds_and_have_the_stated_accuracies():
    tables = run_stimuli(read_corpus("practice", PRACTICE.read_bytes()), 0, ignore_progress).tables
    assert_usual(json.loads(tables["summary.json"]))
    shipped = rows_of(PRACTICE.with_name("stimuli.csv").read_bytes())

    def verdicts(rows):
        return {(row["text"], row["system"]): (row["truth"], row["prediction"]) for row in rows}

    # Which subsets win can turn on rounding, so only the texts in both are compared.
    built, kept = verdicts(rows_of(tables["stimuli.csv"])), verdicts(shipped)
    assert len(built.keys() & kept.keys()) > len(kept) / 2
    assert all(built[key] == kept[key] for key in built.keys() & kept.keys())
    for name, target in {"good": 0.97, "medium": 0.76, "bad": 0.03}.items():
        assert np.mean(
            [row["truth"] == row["prediction"] for row in shipped if row["system"] == name]
        ) == pytest.approx(target, abs=0.035)
    for items in read_study(EXAMPLES["tweet-trust"]).definition.step_of_type(Labelling).subsets:
        marks = [
            (item.text, spans)
            for item in items
            for verdict in item.verdicts.values()
            for spans in (verdict.faithful, verdict.placebic)
        ]
        assert {
            len({text[start:end].lower() for start, end in spans}) for text, spans in marks
        } == {4}


def test_a_corpus_that_is_too_small_is_refused():
    with pytest.raises(InputError, match="only 1 different texts"):
        build_stimuli(
            ["the same", "The same!"] * 100 + [f"text {n}" for n in range(200)],
            [True] * 200 + [False] * 200,
        )


def random_bags(generator, texts):
    return Bags.of(
        [
            " ".join(f"w{word}" for word in generator.choice(60, generator.integers(6, 12)))
            for _ in range(texts)
        ]
    )


def test_l2x_finds_the_words_that_a_black_box_uses():
    generator = np.random.default_rng(0)
    bags = random_bags(generator, 800)
    triggers = [bags.vocabulary.index(word) for word in ("w3", "w17", "w42")]
    scores = train_selector(
        bags,
        lambda batch: (np.isin(batch.words, triggers) * batch.counts).any(axis=1),
        2,
        generator,
    )
    assert set(np.argsort(-scores)[:3]) == set(triggers)


def test_the_l2x_gradient_matches_finite_differences():
    generator = np.random.default_rng(0)
    bags = random_bags(generator, 12)
    parameters = generator.normal(size=2 * len(bags.vocabulary) + 1)
    at = partial(
        loss_and_gradient,
        bags=bags,
        predictions=generator.random(12) < 0.5,
        noise=generator.gumbel(size=(3, *bags.words.shape)),
    )
    numerical = [
        (at(parameters + step)[0] - at(parameters - step)[0]) / 2e-6
        for step in 1e-6 * np.eye(len(parameters))
    ]
    assert at(parameters)[1] == pytest.approx(numerical, abs=1e-6)


def test_divergence_is_kl_with_add_one_smoothing_summed_over_classifiers():
    bags = Bags.of(["a b", "a c", "a a"])
    assert divergences(np.array([[0], [2]]), [bags, bags]) == pytest.approx(
        [2 * entropy([5, 2, 2], [2, 2, 1]), 2 * entropy([5, 2, 2], [3, 1, 1])]
    )
