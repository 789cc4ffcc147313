from contextlib import ExitStack

import pytest

from testbed.instance import Instance
from testbed.ward import SMALL, Ward


@pytest.fixture
def ward(kafka_settings):
    with Ward(kafka_settings) as ward:
        yield ward


@pytest.fixture
def launch(tmp_path):
    """Starts daemons, and kills those that are left at the end of the test."""
    with ExitStack() as stack:
        yield lambda kafka, streams=SMALL, **sections: stack.enter_context(
            Instance(tmp_path, kafka, streams, **sections)
        )
