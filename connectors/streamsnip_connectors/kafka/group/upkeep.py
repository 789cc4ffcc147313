"""Looking after the topics while the daemon runs, since operators grow, delete and re-create them."""

import logging
import time

from kafka import KafkaAdminClient

from streamsnip_connectors.kafka.connection import KafkaRefused, connect, explained, patiently
from streamsnip_connectors.kafka.group.background import Background
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topic_plans import Topic, compacted_segment
from streamsnip_connectors.kafka.topics import DAEMON_ROLES, layouts, survey_topics
from streamsnip_connectors.kafka.writer import Writer

log = logging.getLogger(__name__)

CHECK_SECONDS = 1.0
MISSING_SECONDS = 10.0
"""A deleted topic is created again after this long. Whoever deleted it may be about to create it differently."""
SURVEY_SECONDS = 600.0
RETRY_SECONDS = 5.0
NO_STREAM = b"/"
"""The key of the tombstones that close idle segments. No stream, state or sighting has it."""


class Upkeep:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._names = {role: getattr(settings.topics, role) for role in DAEMON_ROLES}
        self.trouble: str | None = None
        """A few words, while a topic is unusable."""
        self.risks = 0
        self.grown = float("-inf")
        """When the input was last seen to gain partitions, by the monotonic clock."""
        self.replaced = 0
        """How often the input or the state topic has been seen to be a new one of the same name."""
        self._whole = self._nudged = time.monotonic()
        self._next_survey = 0.0
        self._admin = connect(KafkaAdminClient, settings, request_timeout_ms=5000)
        self._seen = patiently(self._look)
        self.first_count = self._seen["input"].partitions if "input" in self._seen else settings.partitions
        self._thread = Background("topics", self._step, self._admin.close)
        self._thread.start()

    def check(self) -> None:
        self._thread.check()

    def close(self) -> None:
        self._thread.stop()

    def _look(self) -> dict[str, Topic]:
        with explained(self._settings, "describe the topics"):
            found = layouts(self._admin, list(self._names.values()))
        return {role: found[name] for role, name in self._names.items() if name in found}

    def _step(self) -> None:
        # A permission that is taken away must not end the daemon: what is left of its work goes on.
        try:
            self._tend()
        except KafkaRefused as error:
            log.warning("cannot look after the topics", extra={"error": error})
        self._thread.stopping.wait(CHECK_SECONDS)

    def _tend(self) -> None:
        found, now = self._look(), time.monotonic()
        for role, topic in found.items():
            self._note(role, topic, now)
        if missing := [name for role, name in self._names.items() if role not in found]:
            if not self.trouble:
                log.error("a topic has been deleted", extra={"topics": missing})
            self.trouble = "a topic is missing"
            self._next_survey = min(self._next_survey, self._whole + MISSING_SECONDS)
            if now < self._whole + MISSING_SECONDS:
                return
        self._whole = now
        if now >= self._next_survey:
            self._survey()
        if now - self._nudged >= compacted_segment(self._settings.retention) and not missing:
            self._nudge(found)
            self._nudged = now

    def _note(self, role: str, topic: Topic, now: float) -> None:
        before = self._seen.get(role, topic)
        if topic.id == before.id and topic.partitions <= before.partitions:
            self._seen.setdefault(role, topic)
            return  # A broker that is behind can show fewer partitions than another has.
        self._seen[role], self._next_survey = topic, 0
        if role == "input":
            self.grown = now
            log.warning("the input topic has changed, so beds may move", extra={"partitions": topic.partitions})
        if role in ("input", "state") and topic.id != before.id:
            self.replaced += 1

    def _survey(self) -> None:
        survey = survey_topics(self._settings, DAEMON_ROLES)
        for level, problems in ((logging.ERROR, survey.faults), (logging.WARNING, survey.risks)):
            for problem in problems:
                log.log(level, "a topic needs attention", extra={"problem": problem})
        self.trouble, self.risks = "a topic needs attention" if survey.faults else None, len(survey.risks)
        self._next_survey = time.monotonic() + (RETRY_SECONDS if survey.faults else SURVEY_SECONDS)

    def _nudge(self, found: dict[str, Topic]) -> None:
        """Kafka closes a segment only when a later record comes, so an emptied ward's samples would stay for ever."""
        with Writer(self._settings, timeout=20) as writer:
            for role in ("state", "current", "sightings"):
                for partition in range(found[role].partitions):
                    writer.send(self._names[role], None, key=NO_STREAM, partition=partition)
