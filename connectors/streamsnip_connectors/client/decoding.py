"""From the output topics' records to messages."""

import logging

from pydantic import ValidationError

from streamsnip.basics.validation import problems_of
from streamsnip.messages import EventMessage, SummaryMessage
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import Topics

log = logging.getLogger("streamsnip_connectors.client")


class MessageDecoder:
    """Anyone may write to a topic, so what is not a known message is counted and passed over."""

    def __init__(self, topics: Topics) -> None:
        self._event_topic = topics.events
        self.skipped = 0

    def decode(self, record: Record) -> SummaryMessage | EventMessage | None:
        model = EventMessage if record.topic == self._event_topic else SummaryMessage
        try:
            return model.model_validate_json(record.value or b"")
        except ValidationError as error:
            self.skipped += 1
            if self.skipped.bit_count() == 1:  # The 1st, 2nd, 4th, 8th and so on.
                newer = any(problem.kind == "literal_error" for problem in problems_of(error))
                cause = "its schema is unknown here; upgrade streamsnip" if newer else "it is not a streamsnip message"
                place = (record.topic, record.partition, record.offset)
                log.warning("skipped %s partition %d offset %d: %s (%d so far)", *place, cause, self.skipped)
            return None
