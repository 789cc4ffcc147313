import threading

import pytest

from streamsnip.daemon.workers import Workers
from testbed.broker.helpers import eventually


@pytest.fixture
def workers():
    workers = Workers(2)
    yield workers
    workers.close()


def test_one_batchs_jobs_run_side_by_side_and_once_each(workers):
    both, done = threading.Barrier(2, timeout=60), []

    work = workers.submit([both.wait, both.wait, *(lambda n=n: done.append(n) for n in range(100))], live=True)

    eventually(work.finished)
    assert sorted(done) == list(range(100))


def test_work_is_not_finished_while_its_last_job_runs_and_cancelling_drops_the_rest(workers):
    begun, release, done = threading.Barrier(3, timeout=60), threading.Event(), []

    def held():
        begun.wait()
        release.wait(60)

    work = workers.submit([held, held, lambda: done.append(1)], live=False)
    begun.wait()
    work.cancel()

    assert not work.finished()
    release.set()
    eventually(work.finished)
    assert done == []


def test_a_failed_job_fails_its_work(workers):
    work = workers.submit([lambda: 1 / 0, int, int], live=True)

    with pytest.raises(ZeroDivisionError):
        eventually(work.finished)
