import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from aesgen import masking
from aesgen.ir.validate import validate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def validated_passes():
    """Every program that a test masks is validated after each pass."""

    def validated(run):
        def run_and_validate(program, settings):
            result = run(program, settings)
            validate(result)
            return result

        return run_and_validate

    with pytest.MonkeyPatch.context() as patch:
        for name, run in masking._PASSES.items():
            patch.setitem(masking._PASSES, name, validated(run))
        yield


@pytest.fixture(scope="session")
def outside_data():
    """Other people's circuits and vectors, which are not part of the project."""
    folder = Path(os.environ.get("AESGEN_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("third-party test data is absent; set AESGEN_TEST_DATA to its folder")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = Counter()
    for item in items:
        if (sampled := item.get_closest_marker("sampled")) and not item.get_closest_marker("slow"):
            if seen[item.function] % sampled.args[0]:
                item.add_marker(pytest.mark.slow)
            seen[item.function] += 1
