"""The same blocks on a Dask cluster of several processes."""

import os
import re
import signal

import pytest
from click.testing import CliRunner

from streamsnip import mine_shapelets
from streamsnip.cli.main import main
from streamsnip.errors import StreamsnipError
from streamsnip.shapelets.search import cluster
from testbed.broker.helpers import closed_address
from tests.shapelets.cohorts import planted, write_rows

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 3, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as local, distributed.Client(local, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize("correction", ["tarone", "westfall-young"])
def test_the_result_is_identical(client, correction):
    arguments = (*planted(30, 40, 40), [4, 5, 6], 0.05, "fisher", correction)
    local = mine_shapelets(*arguments)
    assert local.shapelets
    assert mine_shapelets(*arguments, cluster=client.scheduler.address) == local


def test_also_given_strata_and_with_another_distance(client):
    options = {"strata": [0, 1] * 35, "distance": "z-normalised", "correction": "westfall-young"}
    local = mine_shapelets(*planted(30, 40), [4, 6], **options)
    assert local.shapelets
    assert mine_shapelets(*planted(30, 40), [4, 6], cluster=client, **options) == local


def test_also_when_a_worker_is_killed(client, monkeypatch):
    monkeypatch.setattr(cluster, "_IN_FLIGHT", 6)  # So that most blocks are still to come at the kill.
    arguments, killed = (*planted(30, 40, 40), range(3, 12)), []

    def kill_a_worker_with_the_data(done, total):
        if not killed:
            holders = next(workers for key, workers in client.who_has().items() if "identity" in key)
            killed.append(client.run(os.getpid)[holders[0]])
            os.kill(killed[0], signal.SIGKILL)
            assert done < total / 10

    assert mine_shapelets(*arguments, cluster=client, progress=kill_a_worker_with_the_data) == mine_shapelets(
        *arguments
    )
    assert killed[0] not in client.run(os.getpid, on_error="ignore").values()


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.5)
    with closed_address() as address, pytest.raises(StreamsnipError, match=f"Dask scheduler at tcp://{address}"):
        mine_shapelets(*planted(), 4, cluster=f"tcp://{address}")


def test_a_worker_without_the_package_is_named(tmp_path):
    """Its only worker cannot import streamsnip, as on a machine where it was never installed."""
    hide = (
        "import sys; sys.modules.update(dict.fromkeys([*(m for m in sys.modules if 'streamsnip' in m), 'streamsnip']))"
    )
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "preload": [hide]}
    with distributed.LocalCluster(**options) as local:
        line = ["mine", str(write_rows(tmp_path / "a.csv", *planted())), "-l4", "--scheduler", local.scheduler_address]
        outcome = CliRunner().invoke(main, line, catch_exceptions=False)
    assert outcome.exit_code == 1
    assert re.search(
        r"the Dask worker tcp://\S+ cannot load this streamsnip .*install the same version", outcome.stderr
    )
