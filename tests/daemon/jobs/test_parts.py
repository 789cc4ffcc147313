"""The job service's pieces that need no broker."""

import json

import pytest

from streamsnip import mine_shapelets
from streamsnip.daemon.jobs import reports
from streamsnip.daemon.jobs.orders import read_order
from streamsnip.daemon.jobs.paths import archive_under
from streamsnip.errors import InputError
from streamsnip.job_messages import JobCancellation, JobRequest, read_report
from tests.shapelets.cohorts import planted

REQUEST = {"id": "a", "archive": "x.csv", "parameters": {"lengths": [6]}}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    for folder in (root / "ward", tmp_path / "root-old"):
        folder.mkdir(parents=True)
        (folder / "stays.csv").touch()
    (root / "inside.csv").symlink_to(root / "ward/stays.csv")
    (root / "outside.csv").symlink_to(tmp_path / "root-old/stays.csv")
    (root / "door").symlink_to(tmp_path / "root-old")
    (root / "loop").symlink_to(root / "loop")
    return root


@pytest.mark.parametrize("name", ["ward/stays.csv", "./ward//stays.csv", "inside.csv", "{root}/ward/stays.csv"])
def test_files_under_the_root_are_found(root, name):
    assert archive_under(root, name.format(root=root)) == (root / "ward/stays.csv").resolve()


@pytest.mark.parametrize(
    "name",
    [
        *("../root-old/stays.csv", "{root}-old/stays.csv", "outside.csv", "door/stays.csv", "../root/inside.csv"),
        *("absent.csv", "door", "loop", "a\0b", pytest.param("x" * 4000, id="long")),
    ],
)
def test_all_else_gets_one_answer(root, name):
    with pytest.raises(InputError, match=r"there is no file .* under the daemon's jobs\.root"):
        archive_under(root, name.format(root=root))


def test_orders():
    assert isinstance(read_order(json.dumps(REQUEST).encode(), 0), JobRequest)
    assert read_order(JobCancellation(id="a").to_bytes(), 0) == JobCancellation(id="a")


@pytest.mark.parametrize(
    ("value", "job", "problem"),
    [
        (None, "unreadable-7", "Invalid JSON"),
        pytest.param(b"[" * 60_000, "unreadable-7", "Invalid JSON", id="nested"),
        pytest.param(b" " * 70_000, "unreadable-7", "at most 64,000 bytes", id="large"),
        (REQUEST | {"id": "a b"}, "unreadable-7", "id: "),
        ({"id": "a"}, "a", "archive: Field required"),
        (REQUEST | {"schema": "streamsnip.job-request/2"}, "a", "schema: "),
        (REQUEST | {"parameters": {"lengths": [6], "alpah": 0.01}}, "a", "parameters.alpah: Unexpected"),
        (REQUEST | {"parameters": {"lengths": [6], "alpha": 2}}, "a", "parameters: alpha must be between"),
    ],
)
def test_bad_orders(value, job, problem):
    order = read_order(json.dumps(value).encode() if isinstance(value, dict) else value, 7)
    assert order.id == job
    assert problem in order.problem


def test_a_result_is_cut_into_messages_that_fit():
    series, labels = planted()
    result = mine_shapelets(series * 1e-5, labels, [4, 6])
    sent = list(reports.of_result("a", result, limit=8_000))
    *parts, last = (read_report(report.value) for report in sent)
    assert max(len(report.value) for report in sent) <= 8_000
    assert [part.part for part in parts] == list(range(1, last.parts + 1)) != []
    shapelets = last.result.shapelets + [shapelet for part in parts for shapelet in part.shapelets]
    assert shapelets == result.shapelets
