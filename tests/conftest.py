import gc

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest_plugins = ["testbed.broker.plugin"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws literals from whichever of our modules are loaded, so a test's examples would hang on what its
# worker had run before, and a failure could not be repeated.
providers.is_local_module_file = lambda path: False

LONGEST = (
    "tests/daemon/test_faults.py",
    "tests/daemon/jobs/test_interruptions.py",
    "tests/daemon/test_clusters.py",
    "tests/daemon/test_operators.py",
    "tests/daemon/test_icu_record.py",
    "tests/daemon/test_upgrade.py",
    "tests/snippets/test_kernels.py",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Workers take the files in this order. Those that only compute come last, to leave no core idle at the end."""
    if not hasattr(config, "workerinput"):
        return
    waiting = {item.path for item in items if item.get_closest_marker("kafka") or "browser" in item.fixturenames}

    def turn(item):
        file = item.nodeid.partition("::")[0]
        return LONGEST.index(file) if file in LONGEST else len(LONGEST) + (item.path not in waiting)

    items.sort(key=turn)


def pytest_collection_finish():
    """Spares every full collection of garbage a walk through all the libraries that the tests have imported."""
    gc.freeze()


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and packed bytes can hold the time at which they were made."""
    return argname if isinstance(val, bytes) else None
