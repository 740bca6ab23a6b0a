"""The Python in the README, the manual and the docstrings runs as printed."""

import doctest
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import tsrust
from tsrust._exports import SUBPACKAGES

ROOT = Path(__file__).parent.parent
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [found.name for found in pkgutil.walk_packages(tsrust.__path__, "tsrust.")]
EXTRAS = {"distributed", "librosa", "matplotlib", "pandas", "polars", "pooch", "pyarrow", "skops"}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


def skip_without_extras(text):
    for extra in EXTRAS & set(re.findall(r"\w+", text.replace("plot", "matplotlib"))):
        pytest.importorskip(extra)


@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=str)
def test_pages_run(page):
    blocks = PYTHON_BLOCK.findall(page.read_text("utf-8"))
    skip_without_extras("".join(blocks))
    namespace = {"__name__": "__main__"}
    for block in blocks:
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("name", [name for name in MODULES if name != "tsrust._runtime.dask"])
def test_docstrings_run(name):
    skip_without_extras(name)
    assert doctest.testmod(import_module(name), optionflags=doctest.ELLIPSIS).failed == 0


@pytest.mark.parametrize("home", ["tsrust", *(f"tsrust.{name}" for name in SUBPACKAGES)])
def test_every_public_name_has_a_docstring_with_an_example(home):
    skip_without_extras(home)
    module = import_module(home)
    for name in set(module.__all__) - set(SUBPACKAGES):
        assert "Examples\n" in getattr(module, name).__doc__, name
