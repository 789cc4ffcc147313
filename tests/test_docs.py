"""The Python examples of the README and the manual run, and print what they say. So do the source's doctests.

A page's examples run in order, in one namespace, in a folder that holds the files that they name. A comment that is a
value, after a `print` or an expression, is what that line must give: `print(coverages)  # [0.7, 0.3]`. So is a `text`
block that stands directly below an example.
"""

import ast
import doctest
import io
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import wfdb

from streamsnip import mine_shapelets
from streamsnip_connectors.client import Client
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from testbed.instance import Instance
from tests.example_messages import event, publish, summary

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CODE = {name: "".join(example[1] for example in EXAMPLE.finditer(text)) for name, text in PAGES.items()}
KAFKA_PAGES = [name for name, code in CODE.items() if re.search(r"Client\b|Kafka|localhost|127\.0\.0\.1", code)]
MODULES_WITH_DOCTESTS = [
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
    for package in (ROOT / "streamsnip", ROOT / "connectors/streamsnip_connectors")
    for path in sorted(package.rglob("*.py"))
    if ">>> " in path.read_text()
]


def run_examples(name, text, namespace):
    lines = text.split("\n")
    for example in EXAMPLE.finditer(text):
        tree = ast.increment_lineno(ast.parse(example[1]), text.count("\n", 0, example.start(1)))
        printed = ""
        for statement in tree.body:
            # As at the prompt, an expression shows its value.
            said = stated_value(lines[statement.end_lineno - 1]) if isinstance(statement, ast.Expr) else None
            node, mode = (ast.Interactive([statement]), "single") if said else (ast.Module([statement], []), "exec")
            with redirect_stdout(io.StringIO()) as output:
                exec(compile(node, name, mode), namespace)
            printed += output.getvalue()
            assert said in (None, output.getvalue().strip()), f"{name}, line {statement.lineno}"
        if example[2]:
            assert doctest.OutputChecker().check_output(
                example[2], printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            ), f"{name}: the example prints\n{printed}"


def stated_value(line):
    """The comment, if it is one value or several with spaces between them."""
    comment = line.partition("  # ")[2]
    for spelling in (comment, comment.replace(" ", ",")):
        with suppress(SyntaxError, ValueError):
            ast.literal_eval(spelling)
            return comment
    return None


def cohort(seed):
    """Forty series, of which those of class 1 hold a spike."""
    series, labels = np.random.default_rng(seed).normal(size=(40, 20)), np.arange(40) % 2
    series[labels == 1, 8:12] += [4, 8, 8, 4]
    return series.round(2), labels


def write_archive(path):
    path.parent.mkdir(exist_ok=True)
    np.savetxt(path, np.column_stack(cohort(0)[::-1]), "%g", ",")


def write_record(path):
    path.parent.mkdir(exist_ok=True)
    beats = np.sin(np.arange(21 * 60 * 50) * np.pi / 20)[:, None] * [1, 0.5]
    wfdb.wrsamp(path.name, 50, ["mV"] * 2, ["MLII", "V1"], beats, fmt=["16"] * 2, write_dir=str(path.parent))


FILES = {
    "train.csv": write_archive,
    "icu/train.csv": write_archive,
    "mitdb/207": write_record,
    "found.json": lambda path: mine_shapelets(*cohort(0), lengths=[4]).save(path),
}


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name):
        for file, write in FILES.items():
            if f'"{file}"' in CODE[name]:
                write(tmp_path / file)
        given = zip(("series", "labels", "new_series", "new_labels"), (*cohort(0), *cohort(1)), strict=True)
        run_examples(name, PAGES[name], {"__name__": "__main__", **dict(given)})

    return run


@pytest.mark.parametrize("name", [name for name, code in CODE.items() if code and name not in KAFKA_PAGES])
def test_a_pages_examples(run_page, name):
    run_page(name)


@pytest.mark.parametrize("name", KAFKA_PAGES)
def test_a_pages_examples_with_a_broker(run_page, kafka_settings, monkeypatch, tmp_path, name):
    assert not re.search(r"https?://", CODE[name]), "an example that calls a server needs a fixture that starts one"
    ensure_topics(kafka_settings, ["snippets", "current", "events", "jobs", "results"])
    publish(kafka_settings, summary(), event())

    # The examples name the usual address and topics, and follow a topic for ever.
    construct = KafkaSettings.__init__
    ours = kafka_settings.model_dump(include={"bootstrap", "group", "topics"})
    monkeypatch.setattr(KafkaSettings, "__init__", lambda self, **given: construct(self, **given | ours))
    monkeypatch.setitem(PAGES, name, PAGES[name].replace("localhost:9092", kafka_settings.bootstrap))
    for method in ("summaries", "events"):
        follow = getattr(Client, method)
        monkeypatch.setattr(Client, method, lambda self, *_, follow=follow, **__: islice(follow(self, "beginning"), 1))

    if "JobClient" in CODE[name]:
        with Instance(tmp_path, kafka_settings, jobs={"root": str(tmp_path)}) as daemon:
            daemon.wait_until_ready()
            run_page(name)
    else:
        run_page(name)


@pytest.mark.parametrize("module", MODULES_WITH_DOCTESTS)
def test_a_modules_doctests(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module), optionflags=doctest.ELLIPSIS)
    assert (failed, bool(attempted)) == (0, True)


@pytest.mark.parametrize(
    "page",
    [
        "```python\nprint([0.71, 0.29])  # [0.7, 0.3]\n```\n",
        "```python\nx = 2\n```\n\n```python\nx + 1  # 4\n```\n",
        "```python\nprint(1, 2)  # 1 3\n```\n",
        "```python\nprint('one')\n```\n\n```text\ntwo\n```\n",
    ],
)
def test_an_example_that_says_something_else_fails(page):
    with pytest.raises(AssertionError):
        run_examples("page.md", page, {})
