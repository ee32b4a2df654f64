import re
import runpy

from tests.support.site import ROOT
from weighin.studies.files import check_uploaded


def example(page, language):
    return re.search(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    )[1]


def test_the_study_file_reference_is_up_to_date():
    builder = runpy.run_path(str(ROOT / "docs/build_reference.py"))
    assert builder["PAGE"].read_text("utf-8") == builder["page"](), "Run `make reference`"


def test_the_loan_example_is_valid():
    definition = check_uploaded("docs", example("study-file.md", "yaml").encode(), {}).definition
    assert len(definition.pages) == 1 + 2 + 14 + 1


def test_the_notebook_example_prints_what_it_says(capsys):
    code = example("methods-choices.md", "python")
    exec(code, {})
    assert f"# {capsys.readouterr().out}" in code
