import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft7Validator, Draft202012Validator

from streamsnip.cli.commands.schema import NAMES
from streamsnip.cli.main import main
from streamsnip.job_messages import JobCancellation, JobProgress, JobRequest
from streamsnip_connectors.kafka.settings import Topics
from streamsnip_connectors.schemas import CONTRACTS
from testbed.broker.plugin import unavailable
from testbed.programs import output_of, program
from tests.example_messages import event, summary

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas"
EXAMPLES = [
    ("chunk", '{"source": "b", "channel": "c", "start": "2027-01-02T10:00:00Z", "rate": 1, "values": [null], "x": 1}'),
    ("discharge", '{"schema": "streamsnip.discharge/1", "source": "b"}'),
    ("summary", summary().to_bytes()),
    ("event", event().to_bytes()),
    ("job-order", JobRequest(id="j", archive="a.csv", parameters={"lengths": [5]}).to_bytes()),
    ("job-order", JobCancellation(id="j").to_bytes()),
    ("job-report", JobProgress(id="r", job="j", done=0.5, seconds_left=None).to_bytes()),
]
PARSE = """
const { Parser } = require("@asyncapi/parser");
new Parser().validate(require("fs").readFileSync(0, "utf8")).then(found =>
  console.log(JSON.stringify(found.filter(one => one.severity <= 1).map(one => one.message))));
"""


def schema(*arguments, **options):
    result = CliRunner().invoke(main, ["schema", *map(str, arguments)], **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_published_copies_are_current(tmp_path):
    assert set(NAMES) == {"asyncapi", *CONTRACTS}
    schema("--output", tmp_path)
    fresh, published = ({path.name: path.read_text() for path in folder.iterdir()} for folder in (tmp_path, PUBLISHED))
    assert fresh == published, "run: streamsnip schema --output docs/schemas"


@pytest.mark.parametrize(("name", "example"), EXAMPLES, ids=[name for name, _ in EXAMPLES])
def test_both_forms_accept_a_message_and_refuse_a_broken_one(name, example):
    alone, document, message = json.loads(schema(name)), json.loads(schema()), json.loads(example)
    Draft202012Validator.check_schema(alone)
    within = {"components": document["components"], "$ref": f"#/components/messages/{name}/payload"}
    for validator in (Draft202012Validator(alone), Draft7Validator(within)):
        validator.validate(message)
        assert not validator.is_valid(message | {"source": 12, "id": 12})


def test_every_topic_but_the_daemons_own_is_described():
    assert set(json.loads(schema())["channels"]) == set(Topics.model_fields) - {"state", "sightings"}


def test_the_document_names_this_sites_topics_and_no_secret():
    site = {"TOPICS__SNIPPETS": "icu.snippets", "SASL__USERNAME": "ward", "SASL__PASSWORD": "hunter2"}
    text = schema(env={f"STREAMSNIP_KAFKA__{name}": value for name, value in site.items()})
    assert json.loads(text)["channels"]["snippets"]["address"] == "icu.snippets"
    assert "hunter2" not in text


def test_the_official_parser_accepts_the_asyncapi_document():
    node = program("node", "Node.js")
    if subprocess.run([node, "-e", "require.resolve('@asyncapi/parser')"], capture_output=True).returncode:
        unavailable("AsyncAPI's parser is not installed; npm install @asyncapi/parser and point NODE_PATH at it")
    document = schema()
    assert json.loads(output_of(node, "-e", PARSE, input=document)) == []
    assert json.loads(output_of(node, "-e", PARSE, input=document.replace('"send"', '"shout"')))
