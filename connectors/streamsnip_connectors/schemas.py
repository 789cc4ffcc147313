"""The messages as JSON Schema, and the topics as an AsyncAPI document, both generated from the models."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema

from streamsnip import __version__
from streamsnip.job_messages import JobOrder, JobReport
from streamsnip.messages import Chunk, Discharge, EventMessage, SummaryMessage
from streamsnip.stream.records import Cause
from streamsnip_connectors.kafka.settings import KafkaSettings


@dataclass(frozen=True)
class _Contract:
    role: str
    """The topic that carries it."""
    model: Any
    incoming: bool
    summary: str
    key: str

    @property
    def mode(self) -> JsonSchemaMode:
        """A sender may leave out fields that have defaults; the daemon always writes them."""
        return "validation" if self.incoming else "serialization"


_STREAM_KEY = "source/channel"
CONTRACTS = {
    "chunk": _Contract("input", Chunk, True, "Consecutive samples of one stream.", "The source."),
    "discharge": _Contract("input", Discharge, True, "Ends a source's session.", "The source."),
    "summary": _Contract("snippets", SummaryMessage, False, "What one stream's window looks like.", _STREAM_KEY),
    "event": _Contract("events", EventMessage, False, "Something that happened to one stream.", _STREAM_KEY),
    "job-order": _Contract("jobs", JobOrder, True, "Starts or cancels a mining job.", "The job's id."),
    "job-report": _Contract("results", JobReport, False, "How a mining job stands, or its result.", "The job's id."),
}

_TOPICS = {
    "input": "Samples, in the configured feed.format: chunks as here, or FHIR, HL7 or single samples. And discharges.",
    "snippets": "Every summary.",
    "current": "Compacted: each live stream's newest summary, and a null value once its window has closed.",
    "events": "Every event.",
    "dead_letters": "The input that was refused.",
    "jobs": "Orders for mining jobs.",
    "results": "What became of them.",
}

_DEAD_LETTER = {
    "name": "dead-letter",
    "summary": "An input record that could not be used, with its original key and bytes.",
    "contentType": "application/octet-stream",
    "payload": {"type": "string", "format": "binary"},
    "headers": {
        "type": "object",
        "required": ["cause", "detail", "topic", "partition", "offset"],
        "properties": {
            "cause": {"type": "string", "enum": [cause.value for cause in Cause]},
            "detail": {"type": "string", "description": "One sentence for people. It never holds samples."},
            "topic": {"type": "string", "description": "Where the record was read."},
            "partition": {"type": "string", "pattern": "^[0-9]+$"},
            "offset": {"type": "string", "pattern": "^[0-9]+$"},
            "truncated": {"type": "string", "description": "The original size, if the topic could not take it all."},
        },
    },
}


class _Portable(GenerateJsonSchema):
    """Keeps to what means the same in JSON Schema 2020-12 and in draft 7, on which AsyncAPI's schemas build."""

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        generated = super().tuple_schema(schema)
        if items := generated.pop("prefixItems", None):
            if any(item != items[0] for item in items):
                raise NotImplementedError("the two drafts spell a tuple of mixed types differently")
            generated["items"] = items[0]
        return generated

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        generated = super().tagged_union_schema(schema)
        generated.pop("discriminator", None)  # It is OpenAPI's keyword, and AsyncAPI's has another form.
        return generated

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(name: str) -> dict[str, Any]:
    """The self-contained JSON Schema of the message with this name in `CONTRACTS`."""
    contract = CONTRACTS[name]
    schema = TypeAdapter(contract.model).json_schema(mode=contract.mode, schema_generator=_Portable)
    return {"$schema": _Portable.schema_dialect, "title": name, "description": contract.summary} | schema


def asyncapi(kafka: KafkaSettings) -> dict[str, Any]:
    """The daemon's interface, with these settings' topic names. It holds no credentials."""
    payloads, definitions = TypeAdapter.json_schemas(
        [(name, contract.mode, TypeAdapter(contract.model)) for name, contract in CONTRACTS.items()],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Portable,
    )
    messages: dict[str, Any] = {
        name: {
            "name": name,
            "summary": contract.summary,
            "payload": payloads[name, contract.mode],
            "bindings": {"kafka": {"key": {"type": "string", "description": contract.key}}},
        }
        for name, contract in CONTRACTS.items()
    } | {"dead-letter": _DEAD_LETTER}
    routes = [(contract.role, name, contract.incoming) for name, contract in CONTRACTS.items()]
    channels: dict[str, Any] = {
        role: {"address": getattr(kafka.topics, role), "description": description, "messages": {}}
        for role, description in _TOPICS.items()
    }
    operations = {}
    for role, name, incoming in [*routes, ("current", "summary", False), ("dead_letters", "dead-letter", False)]:
        action = "receive" if incoming else "send"
        channels[role]["messages"][name] = {"$ref": f"#/components/messages/{name}"}
        operations[f"{action}-{role if role == 'current' else name}"] = {
            "action": action,
            "channel": {"$ref": f"#/channels/{role}"},
            "messages": [{"$ref": f"#/channels/{role}/messages/{name}"}],
        }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "streamsnip",
            "version": __version__,
            "description": "What the streamsnip daemon receives and sends. Read with isolation.level=read_committed.",
        },
        "defaultContentType": "application/json",
        "servers": {
            f"broker-{number}": {"host": host, "protocol": "kafka-secure" if kafka.uses_tls else "kafka"}
            for number, host in enumerate(kafka.bootstrap.split(","), 1)
        },
        "channels": channels,
        "operations": operations,
        "components": {"messages": messages, "schemas": definitions["$defs"]},
    }
