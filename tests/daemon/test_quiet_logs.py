import json
import logging

from kafka.errors import UnknownError, UnstableOffsetCommitError

from tests.daemon.test_logs import start  # noqa: F401


def test_waiting_for_a_transaction_or_a_core_is_not_logged_but_other_trouble_is(start):  # noqa: F811
    lines = start()
    for error in (UnstableOffsetCommitError(), UnknownError()):
        logging.getLogger("kafka.coordinator.consumer").error("Unknown error fetching offsets for %s: %s", "a", error)
    logging.getLogger("kafka.net.selector").warning("Task 1 ran for 0.2s. It is blocking the event loop")
    logging.getLogger("kafka.net.selector").warning("other trouble")

    first, second = (json.loads(line)["message"] for line in lines())

    assert ("UnknownError" in first, second) == (True, "other trouble")
