"""Three Kafka nodes on loopback, each a broker and a controller, with the replication that production has."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from testbed.broker.base import Broker
from testbed.broker.helpers import eventually
from testbed.broker.local import LocalBroker, new_cluster_id

REPLICATED = {
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    # Only so that a dead node is noticed sooner.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
}


class Cluster(Broker):
    """Runs inside a `with` block. Kill, freeze or restart its `nodes`."""

    def __init__(self):
        self.nodes = [LocalBroker(number=number) for number in (1, 2, 3)]
        super().__init__(",".join(node.bootstrap for node in self.nodes))
        voters, cluster_id = ",".join(node.voter for node in self.nodes), new_cluster_id()
        for node in self.nodes:
            node.cluster_id = cluster_id
            node.properties |= REPLICATED | {"controller.quorum.voters": voters}

    def __enter__(self):
        # No node answers before two are up, so they start together.
        with ExitStack() as stack, ThreadPoolExecutor() as pool:
            starts = [pool.submit(stack.enter_context, node) for node in self.nodes]
            for start in starts:
                start.result()
            self.heal()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def heal(self):
        """Start the nodes that are down, and wait until every replica is in sync."""
        for node in self.nodes:
            if node.process.poll() is not None:
                node.start()
            node.thaw()
        eventually(self.whole, 180)

    def whole(self):
        try:
            with KafkaAdminClient(bootstrap_servers=self.bootstrap.split(","), request_timeout_ms=5000) as admin:
                partitions = [partition for topic in admin.describe_topics() for partition in topic["partitions"]]
                up = [broker for broker in admin.describe_cluster()["brokers"] if not broker.get("is_fenced")]
        except KafkaError:
            return False
        return len(up) == 3 and all(len(each["isr_nodes"]) == len(each["replica_nodes"]) for each in partitions)
