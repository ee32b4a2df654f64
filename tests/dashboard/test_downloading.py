"""The Export page says how each download ended."""

import pytest

from tests.support.studies import open_study, unzip
from weighin.dashboard import export
from weighin.errors import InputError

pytestmark = pytest.mark.django_db
PAGE, DATA = "/studies/demo/export/", "/studies/demo/export/data/"


def break_after(monkeypatch, *chunks):
    def broken(*_):
        yield from chunks
        raise InputError("The disk is full.")

    monkeypatch.setattr(export, "export_chunks", broken)


def test_a_whole_download_is_reported(researcher):
    open_study()
    assert "codebook.csv" in unzip(researcher.get(DATA))
    assert "The download is complete" in researcher.get(PAGE).text


def test_a_failure_before_the_first_byte_is_a_page(researcher, monkeypatch):
    open_study()
    break_after(monkeypatch)
    assert "The export failed. The disk is full." in researcher.get(DATA, follow=True).text


def test_a_later_failure_is_reported(researcher, monkeypatch):
    open_study()
    break_after(monkeypatch, b"PK")
    with pytest.raises(InputError):
        researcher.get(DATA).getvalue()
    page = researcher.get(PAGE).text
    assert "broke off. The disk is full." in page
    assert "is complete" not in page
