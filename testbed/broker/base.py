"""What every test broker offers, however it was started."""

from uuid import uuid4

from streamsnip_connectors.kafka.settings import KafkaSettings, Topics

# One node cannot replicate. The rest only shortens waits, and changes no guarantee.
SINGLE_NODE = {
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 2,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 2,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
}


class BrokerUnavailable(Exception):
    """Something that a broker needs is not installed; the message says what."""


class Broker:
    def __init__(self, bootstrap):
        self.bootstrap = bootstrap
        self._prefix = f"test-{uuid4().hex[:8]}"

    def settings(self, **overrides):
        """Settings for this broker, with a group and topics that nothing else uses. The topics do not exist yet."""
        name = f"{self._prefix}-{uuid4().hex[:8]}"
        topics = {role: f"{name}.{role}" for role in Topics.model_fields}
        defaults = {"bootstrap": self.bootstrap, "group": name, "topics": topics, "partitions": 2}
        return KafkaSettings(**defaults | overrides)

    def delete_topics(self):
        """Delete the topics named by `settings`, and no others."""
        from kafka import KafkaAdminClient

        with KafkaAdminClient(bootstrap_servers=self.bootstrap.split(",")) as admin:
            if ours := [topic for topic in admin.list_topics() if topic.startswith(self._prefix)]:
                admin.delete_topics(ours)
