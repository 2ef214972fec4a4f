"""The code in the README, the manual, the docstrings and examples/ runs, and links resolve."""

import doctest
import re
import runpy
import tomllib
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest

import fastcensreg as fcr

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
SLOW_FILE_NAMES = {"tutorial.md"}
PUBLIC_NAMES = [
    *(name for name in fcr.__all__ if name != "datasets"),
    *(f"datasets.{name}" for name in fcr.datasets.__all__),
]

PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!http)(?P<path>[^)#]*)#?(?P<anchor>[^)]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    """The examples write files to the working directory."""
    monkeypatch.chdir(tmp_path)


def read_code_blocks(page):
    return PYTHON_BLOCK.findall(page.read_text())


def read_anchors(page):
    """Return the anchors that GitHub generates for the headings of `page`."""
    headings = HEADING.findall(page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def make_file_parameter(path):
    marks = [pytest.mark.slow] if path.name in SLOW_FILE_NAMES else []
    return pytest.param(path, id=path.name, marks=marks)


@pytest.mark.parametrize(
    "page", [make_file_parameter(page) for page in PAGES if read_code_blocks(page)]
)
def test_code_blocks_run(page, capsys):
    """The blocks of a page run in order, in one namespace."""
    namespace = {"__name__": "__main__"}
    for block in read_code_blocks(page):
        exec(compile(block, page.name, "exec"), namespace)
    assert capsys.readouterr().out


@pytest.mark.parametrize("example", [make_file_parameter(path) for path in EXAMPLES])
def test_example_prints_results_without_nan_or_empty_table(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    stdout = capsys.readouterr().out
    assert stdout
    assert not re.search(r"\bnan\b|Empty DataFrame", stdout, re.IGNORECASE)


def test_readme_example_prints_value_in_its_final_comment(capsys):
    example = read_code_blocks(ROOT / "README.md")[0]
    documented_value = float(example.split("#")[-1])
    exec(example, {})
    assert float(capsys.readouterr().out) == pytest.approx(documented_value, abs=0.011)


@pytest.mark.parametrize("page", PAGES, ids=attrgetter("name"))
def test_relative_links_resolve(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in RELATIVE_LINK.findall(prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in read_anchors(target)


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_public_name_is_in_api_reference(name):
    assert re.search(rf":: (fastcensreg.)?{name}\b", (ROOT / "docs/api.md").read_text())


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_public_docstring_has_passing_doctest(name):
    docstring = attrgetter(name)(fcr).__doc__
    test = doctest.DocTestParser().get_doctest(docstring, {"fcr": fcr, "pd": pd}, name, None, 0)
    results = doctest.DocTestRunner().run(test)
    assert results.attempted > 0
    assert results.failed == 0


def test_estimator_docstring_mentions_every_parameter(estimator_type):
    parameter_names = estimator_type().get_params()
    assert [name for name in parameter_names if name not in estimator_type.__doc__] == []


def test_version_matches_pyproject_and_changelog():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert pyproject["project"]["version"] == fcr.__version__
    assert f"## {fcr.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()
