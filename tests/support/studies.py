"""Small studies, and what tests do with them."""

import csv
import io
import re
import zipfile

import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from weighin.analysis.handlers import HANDLERS
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import export_files
from weighin.fieldwork.versions import load_study
from weighin.jobs.models import Job
from weighin.jobs.runner import run_job
from weighin.studies import lifecycle
from weighin.studies.files import EXAMPLES, check_uploaded, read_study

CONSENT = {"type": "consent", "id": "consent", "title": "Consent"}
INFORMATION = {"type": "information", "id": "about", "title": "About"}
LOANS = {
    "type": "model_choice",
    "id": "loans",
    "title": "Loans",
    "case": "Borrower",
    "group": {"label": "Sex", "protected": "Woman", "reference": "Man"},
    "qualification": {"label": "Income", "positive": "Steady", "negative": "Irregular"},
    "outcome": {"label": "Loan", "positive": "Repaid", "negative": "Defaulted"},
    "metrics": ["accuracy", "disparate_impact_parity"],
    "tasks": 3,
    "cases": 8,
}
COLOUR = {"type": "single", "id": "colour", "text": "Colour?", "options": ["Red", "Blue"]}
CHECK = {
    "type": "check",
    "id": "check",
    "title": "Check",
    "questions": [COLOUR | {"correct": "Red"}],
}


LABELLING = {
    "type": "labelling",
    "id": "alone",
    "title": "Judge",
    "question": "Which?",
    "labels": ["good", "bad"],
    "stimuli": "texts.csv",
}
ADVISED = {
    "type": "advised_labelling",
    "id": "advised",
    "title": "Judge again",
    "question": "Which?",
}


def questionnaire(*questions, id="survey", **settings):
    return {
        "type": "questionnaire",
        "id": id,
        "title": id,
        "questions": list(questions),
        **settings,
    }


def study_text(*later_steps, **settings):
    data = {"title": "A study", "platform": {"name": "prolific"}, "steps": [CONSENT, *later_steps]}
    if "platforms" in settings:
        del data["platform"]
    else:
        data["endings"] = {"complete": {"code": "DONE"}}
    return yaml.safe_dump(data | settings, sort_keys=False)


def checked(*later_steps, tables=None, **settings):
    return check_uploaded("study.yaml", study_text(*later_steps, **settings).encode(), tables or {})


def open_study(*steps, slug="demo", **settings):
    study = load_study(slug, checked(*steps, **settings))
    lifecycle.open_study(study)
    return study


def open_example(name):
    study = load_study(name, read_study(EXAMPLES[name]))
    lifecycle.open_study(study)
    return study


def upload(name, content):
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())


def unzip(response):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content)))
    return {name: archive.read(name) for name in archive.namelist()}


def confirm_upload(client, url, name, content):
    preview = client.post(url, {"table": upload(name, content)}, follow=True)
    staged = re.search(r'name="staged" value="(\d+)"', preview.text)
    return client.post(url, {"staged": staged[1]}, follow=True) if staged else preview


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def exported(study, **options):
    study.refresh_from_db()
    files = {name: b"".join(chunks) for name, chunks in export_files(Snapshot(study), **options)}
    return {
        name: rows_of(data) if name.endswith(".csv") else data.decode()
        for name, data in files.items()
    }


def work():
    """Do what a worker would. The live tests use a real one."""
    while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
        run_job(job.pk, HANDLERS)
