from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tsrust._native import runtime

settings.register_profile(
    "tsrust",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
# `--hypothesis-profile=long` draws new examples each time, and many more.
settings.register_profile(
    "long", settings.get_profile("tsrust"), derandomize=False, max_examples=1000
)
settings.load_profile("tsrust")


def pytest_addoption(parser):
    parser.addoption(
        "--require-peers", action="store_true", help="fail, not skip, where a library is missing"
    )


def pytest_configure(config):
    if config.getoption("--require-peers"):
        pytest.importorskip = lambda name, **_: import_module(name)


@pytest.fixture(params=runtime.supported_instruction_sets())
def instruction_set(request):
    """Run the test once for each instruction set that this CPU has."""
    before = runtime.instruction_set()
    yield runtime.cap_instruction_set(request.param)
    runtime.cap_instruction_set(before)


@pytest.fixture(scope="session")
def aeon_data():
    """The folder of archive files that aeon installs."""
    return Path(pytest.importorskip("aeon").__file__).parent / "datasets" / "data"
