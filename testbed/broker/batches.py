"""Writing records that Kafka accepts, but that kafka-python's producer cannot make."""

import struct
import time
from contextlib import suppress

import zstandard
from kafka import KafkaAdminClient
from kafka.errors import RetriableError, for_code
from kafka.protocol.producer import ProduceRequest
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import calc_crc32c, encode_varint

from streamsnip_connectors.kafka.connection import connect
from testbed.broker.helpers import eventually


def raw_batch(records, sent=None, pack=None):
    """`records` are (key, value, headers), with header names as bytes. `pack` is a codec's number and function."""
    codec, compress = pack or (DefaultRecordBatch.CODEC_ZSTD, _zstd)
    sent = round(time.time() * 1000) if sent is None else sent
    body = compress(_record(number, *record) for number, record in enumerate(records))
    checked = struct.pack(">hiqqqhii", codec, len(records) - 1, sent, sent, -1, -1, -1, len(records)) + body
    return struct.pack(">qiibI", 0, len(checked) + 9, -1, 2, calc_crc32c(checked)) + checked


def send_raw(settings, topic, partition, batch):
    """Returns once the broker has accepted it."""
    partitions = [ProduceRequest.TopicProduceData.PartitionProduceData(index=partition, records=batch)]
    topics = [ProduceRequest.TopicProduceData(name=topic, partition_data=partitions)]

    async def produce(admin, leader):
        request = ProduceRequest(acks=-1, timeout_ms=60_000, topic_data=topics, max_version=9)
        return (await admin._manager.send(request, leader)).responses[0].partition_responses[0]

    def accepted():
        with suppress(RetriableError), connect(KafkaAdminClient, settings, request_timeout_ms=120_000) as admin:
            (found,) = admin.describe_topics([topic])
            for leader in (each["leader_id"] for each in found["partitions"] if each["partition_index"] == partition):
                if code := admin._manager.run(produce, admin, leader).error_code:
                    raise for_code(code)
                return True

    eventually(accepted)


def _zstd(parts):
    packer = zstandard.ZstdCompressor().compressobj()
    return b"".join(map(packer.compress, parts)) + packer.flush()


def _record(number, key, value, headers):
    fields = [b"\0", _varint(0), _varint(number), _field(key), _field(value), _varint(len(headers))]
    return _field(b"".join(fields + [_field(part) for header in headers for part in header]))


def _field(content):
    return _varint(-1) if content is None else _varint(len(content)) + content


def _varint(number):
    spelt = bytearray()
    encode_varint(number, spelt.append)
    return bytes(spelt)
