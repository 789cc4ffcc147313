import pytest

from streamsnip.views.dashboard.server import serve_dashboard
from testbed.summaries import Clock
from tests.views.dashboard.beds import RememberingWard


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def ward(clock):
    return RememberingWard(clock)


@pytest.fixture
def address(ward):
    with serve_dashboard(ward, port=0) as address:
        yield address
