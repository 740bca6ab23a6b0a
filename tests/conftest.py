from importlib.util import find_spec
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
settings.load_profile("tsrust")


@pytest.fixture(params=runtime.supported_instruction_sets())
def instruction_set(request):
    """Run the test once for each instruction set that this CPU has."""
    before = runtime.instruction_set()
    yield runtime.cap_instruction_set(request.param)
    runtime.cap_instruction_set(before)


@pytest.fixture(scope="session")
def aeon_data():
    """The folder of archive files that aeon installs, found without importing it."""
    spec = find_spec("aeon")
    if spec is None:
        pytest.skip("aeon is not installed")
    return Path(spec.origin).parent / "datasets" / "data"
