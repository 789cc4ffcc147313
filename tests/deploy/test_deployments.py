"""What can be checked of the deployment files with no container engine, cluster or running systemd."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from click.testing import CliRunner
from pydantic import ByteSize, TypeAdapter

from streamsnip.cli.main import main
from streamsnip.config import load_config
from testbed.broker.base import SINGLE_NODE
from testbed.broker.jars import KAFKA_VERSION
from testbed.programs import output_of, program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
size = TypeAdapter(ByteSize).validate_python


def parsed(arguments, config):
    """The options that the real command line makes of `arguments`, with `config` in place of the mounted file."""
    name, *options = arguments
    options[options.index("--config") + 1] = str(config)
    return main.get_command(None, name).make_context(name, options).params


def test_the_image_has_the_packages_and_drops_root():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    copied = [source for line in re.findall(r"^COPY (?!--)(.*)", dockerfile, re.M) for source in line.split()[:-1]]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [
        "pyproject.toml",
        project["project"]["readme"],
        *project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"],
    ]
    assert {Path(path).parts[0] for path in needed} == set(copied)
    assert set(re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M)) == set(copied)
    assert re.findall(r"^USER (.*)", dockerfile.rpartition("\nFROM ")[2], re.M) == ["10001:10001"]


def test_the_compose_stack_fits_together():
    services = yaml.safe_load((DEPLOY / "compose" / "compose.yaml").read_text())["services"]
    path = DEPLOY / "compose" / "config.yaml"
    config, kafka, daemon = load_config(path), services["kafka"], services["daemon"]
    assert kafka["image"] == f"apache/kafka:{KAFKA_VERSION}"
    assert f"://{config.kafka.bootstrap}" in kafka["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    for key in (key for key in SINGLE_NODE if key.endswith(("replication.factor", "min.isr"))):
        assert kafka["environment"]["KAFKA_" + key.upper().replace(".", "_")] == "1"
    assert parsed(daemon["command"], path)["config_path"] == path
    assert f":{config.http.port}/readyz" in daemon["healthcheck"]["test"][-1]
    assert config.streams.limits.memory < 0.7 * size(daemon["mem_limit"] + "ib")
    assert services["dashboard"]["ports"][0].endswith(f":{parsed(services['dashboard']['command'], path)['port']}")
    assert parsed(services["listener"]["command"], path)["host"] == "0.0.0.0"
    assert services["listener"]["ports"][0].endswith(f":{config.listen.port}")
    assert {port.split(":")[0] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}


def test_compose_itself_accepts_the_stack():
    command = [program("docker-compose"), "-f", DEPLOY / "compose" / "compose.yaml", "--profile", "hl7"]
    command += ["config", "--format", "json"]
    stack = json.loads(output_of(*command, env=os.environ | {"STREAMSNIP_DASHBOARD_TOKEN": "x" * 16}))
    mounts = [mount for service in stack["services"].values() for mount in service["volumes"]]
    assert all(Path(mount["source"]).is_file() for mount in mounts if mount["type"] == "bind")
    assert Path(stack["services"]["daemon"]["build"]["context"]) == ROOT


def test_prometheus_accepts_its_configuration():
    printed = output_of(program("promtool", "Prometheus"), "check", "config", DEPLOY / "compose" / "prometheus.yaml")
    assert "1 rule files found" in printed


@pytest.mark.parametrize("name", ["daemon", "dashboard", "listener"])
def test_each_pods_arguments_and_environment_load(name):
    path = DEPLOY / "kubernetes" / "config.yaml"
    pod = next(yaml.safe_load_all((DEPLOY / "kubernetes" / f"{name}.yaml").read_text()))["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    environment = {variable["name"]: "from-a-secret-0123" for variable in container["env"]}
    result = CliRunner().invoke(main, ["run", "--check", "--config", str(path)], env=environment)
    assert result.exit_code == 0, result.output
    config, options = yaml.safe_load(result.stdout), parsed(container["args"], path)
    mounts = {mount["mountPath"] for mount in container["volumeMounts"]}
    assert {os.path.dirname(container["args"][2]), os.path.dirname(config["kafka"]["tls"]["ca_file"])} <= mounts
    ports = {
        "daemon": [config["http"]["port"]],
        "listener": [config["listen"][key] for key in ("port", "metrics_port")],
    }
    assert [port["containerPort"] for port in container["ports"]] == ports.get(name, [options.get("port")])
    assert {os.path.dirname(variable["value"]) for variable in container["env"] if "value" in variable} <= mounts
    if name == "daemon":
        assert size(config["streams"]["limits"]["memory"]) < 0.7 * size(
            container["resources"]["limits"]["memory"] + "B"
        )


def test_the_manifests_match_kubernetes_own_schemas():
    manifests = list(yaml.safe_load_all(output_of(program("kustomize"), "build", DEPLOY / "kubernetes")))
    assert sorted(each["kind"] for each in manifests) == [
        "ConfigMap",
        "Deployment",
        "Deployment",
        "PodDisruptionBudget",
        "Service",
    ]
    for manifest in [*manifests, *yaml.safe_load_all((DEPLOY / "kubernetes" / "listener.yaml").read_text())]:
        kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)


@pytest.mark.parametrize("drop_ins", [[], ["listen.conf"]])
def test_systemd_accepts_the_unit(tmp_path, drop_ins):
    unit = "".join((DEPLOY / "systemd" / name).read_text() for name in ["streamsnip.service", *drop_ins])
    executable, *arguments = shlex.split(re.findall(r"^ExecStart=(.*)", unit, re.M)[-1])
    assert parsed(arguments, ROOT / "config.yaml")["config_path"] == ROOT / "config.yaml"
    if sys.platform != "linux":
        pytest.skip("systemd runs on Linux only")
    # systemd insists that the program exists, and only warns of a misspelt key.
    (tmp_path / "streamsnip.service").write_text(unit.replace(executable, sys.executable))
    command = [program("systemd-analyze", "systemd"), "verify", tmp_path / "streamsnip.service"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "streamsnip.service" not in run.stderr
