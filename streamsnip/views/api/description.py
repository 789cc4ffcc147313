"""The API in OpenAPI 3.1, with schemas generated from the models that make its answers."""

from typing import Any

from pydantic.json_schema import models_json_schema

from streamsnip.messages import Message
from streamsnip.views.api.answers import BedEvents, Beds, BedSummaries, Refusal
from streamsnip.ward.history.results import BedHistory

PREFIX = "/api/v1"

Json = dict[str, Any]

_TEXT = {"type": "string"}
_WHEN = "How long ago, like `12h`, or a time of the signal with its zone, like `2027-01-02T19:00:00Z`."
_SOURCE = {"name": "source", "in": "path", "required": True, "schema": _TEXT, "description": "The bed."}
_SPAN = [
    {"name": "since", "in": "query", "schema": _TEXT | {"default": "12h"}, "description": _WHEN},
    {"name": "until", "in": "query", "schema": _TEXT, "description": f"{_WHEN} By default, now."},
    {"name": "channel", "in": "query", "schema": {"type": "array", "items": _TEXT}, "description": "By default, all."},
]
_REFUSALS = {
    400: "A parameter cannot be read.",
    401: "The dashboard has a token, and the request lacks it.",
    403: "The dashboard listens on loopback, and the request names another host.",
    404: "There is no such bed or channel.",
    503: "Kafka cannot be read now, or too many histories are being asked for.",
}


def openapi() -> Json:
    models: list[type[Message]] = [Beds, BedSummaries, BedEvents, BedHistory, Refusal]
    _, schemas = models_json_schema(
        [(model, "serialization") for model in models], ref_template="#/components/schemas/{model}"
    )
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "streamsnip",
            "version": "1",
            "description": "Read-only. Ignore fields that you do not know.",
        },
        "security": [{"token": []}, {}],
        "paths": {
            f"{PREFIX}/beds": _get("beds", "Every bed, and how each of its signals stands", Beds, []),
            f"{PREFIX}/beds/{{source}}/summaries": _get(
                "summaries", "The newest summary of each of a bed's signals", BedSummaries, [_SOURCE], 404
            ),
            f"{PREFIX}/beds/{{source}}/events": _get(
                "events", "The latest events of the patient who is in a bed", BedEvents, [_SOURCE], 404
            ),
            f"{PREFIX}/beds/{{source}}/history": _get(
                "history", "A bed's patterns and events over a span of time", BedHistory, [_SOURCE, *_SPAN], 400, 404
            ),
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": "The dashboard's token."}},
        },
    }


def _get(name: str, summary: str, model: type[Message], parameters: list[Json], *refusals: int) -> Json:
    responses = {"200": _response(summary, model)}
    responses |= {str(status): _response(_REFUSALS[status], Refusal) for status in sorted((*refusals, 401, 403, 503))}
    return {"get": {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}}


def _response(description: str, model: type[Message]) -> Json:
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
