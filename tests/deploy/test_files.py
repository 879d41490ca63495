"""Each file in deploy/ before its own tool. None of them is given an engine or a cluster to talk to."""

import json
import re
import shutil
import sys
import tomllib

import kubernetes_validate
import pytest
import yaml

from service.base.settings import Address, Settings, load_settings
from service.cluster.leases import WorkerSlot
from service.server.draining import FINISHING_SECONDS
from service.server.monitoring.server import open_monitor
from service.server.monitoring.workers import WorkersMonitor
from service.server.supervisor import Worker
from tests.support.clients import need, run_program
from tests.support.manual import ROOT

DEPLOY = ROOT / "deploy"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
CONTAINERFILE = (DEPLOY / "Containerfile").read_text()
CLOSING_SECONDS = FINISHING_SECONDS + 15  # as docs/how-to/deploy.md promises


async def output(*argv, **options):
    need(argv[0])
    done = await run_program(*argv, **options)
    assert done.status == 0, done
    return done.out + done.err


def settings_in_container(variables, home):
    """The server passes over a variable that is like none of its settings, so look at each."""
    variables = dict(re.findall(r"(BARDO_\w+)=(\S+)", CONTAINERFILE)) | variables
    assert {name.removeprefix("BARDO_").lower() for name in variables} <= Settings.model_fields.keys()
    return load_settings(home, environ=variables)


async def test_the_unit_is_valid_and_hardened_and_outwaits_a_drain(tmp_path):
    unit = (DEPLOY / "systemd/bardo.service").read_text()
    copy = tmp_path / "bardo.service"
    copy.write_text(unit.replace("/opt/bardo/current/bin/bardo", shutil.which("true")))

    assert "bardo.service" not in await output("systemd-analyze", "verify", copy)
    await output("systemd-analyze", "security", "--offline=true", "--threshold=20", copy)

    settings = load_settings(DEPLOY / "systemd", environ={})
    assert settings.listen.port == 22
    assert {"User=bardo", "AmbientCapabilities=CAP_NET_BIND_SERVICE"} <= set(unit.splitlines())
    assert int(re.search(r"TimeoutStopSec=(\d+)", unit)[1]) >= settings.drain_seconds + CLOSING_SECONDS


async def test_the_bridges_unit_is_valid_and_hardened_and_its_command_is_understood(tmp_path):
    unit = (DEPLOY / "systemd/bardo-bridge.service").read_text()
    copy = tmp_path / "bardo-bridge.service"
    copy.write_text(unit.replace("/opt/bardo-kit/bin/python", sys.executable))

    assert "bardo-bridge.service" not in await output("systemd-analyze", "verify", copy)
    await output("systemd-analyze", "security", "--offline=true", "--threshold=20", copy)

    (tmp_path / "token").write_text("a-token-for-the-bridge\n")
    line = re.search(r"ExecStart=(.*)", copy.read_text().replace("\\\n", ""))[1]
    line = line.replace("${CREDENTIALS_DIRECTORY}", str(tmp_path)).replace("/home/freqtrade", str(tmp_path))
    done = await run_program(*line.split())
    assert done.status == 2 and "Cannot read" in done.err and "config.json" in done.err


def test_the_image_copies_all_that_the_wheel_holds_and_is_named_for_this_release():
    copied = {name for line in re.findall(r"^COPY (\w.*) \S+$", CONTAINERFILE, re.M) for name in line.split()}
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]

    assert copied == {*packages, "pyproject.toml", "requirements.lock", PROJECT["project"]["readme"]}
    extras = re.search(r"EXTRAS=(\S+)", CONTAINERFILE)[1].split(",")
    assert set(extras) <= PROJECT["project"]["optional-dependencies"].keys()
    for file in (
        "deploy/compose/compose.yaml",
        "deploy/kubernetes/kustomization.yaml",
        "docs/how-to/deploy.md",
    ):
        named = re.findall(r"(?:bardo[:/]|newTag: )(\d+\.\d+\.\d+)", (ROOT / file).read_text())
        assert set(named) == {PROJECT["project"]["version"]}, file


async def test_compose_is_valid_and_its_parts_agree(tmp_path):
    (tmp_path / "env").write_text("SITE=bardo.example\nPOSTGRES_PASSWORD=secret\n")
    options = ("--file", DEPLOY / "compose/compose.yaml", "--env-file", tmp_path / "env")

    services = json.loads(await output("docker-compose", *options, "config", "--format=json"))["services"]

    haproxy = (DEPLOY / "haproxy/haproxy.cfg").read_text()
    for name in ("bardo-1", "bardo-2"):
        settings = settings_in_container(services[name]["environment"], tmp_path)
        assert f"{name}:{settings.listen.port} check port {settings.metrics.port}" in haproxy
        assert f"{name}:{settings.web.port} " in haproxy
        assert [str(net[0]) for net in settings.proxy_from] == [
            services["haproxy"]["networks"]["front"]["ipv4_address"]
        ]
        assert int(services[name]["stop_grace_period"][:-1]) >= settings.drain_seconds + CLOSING_SECONDS


def test_the_manifests_fit_the_kubernetes_schemas_and_the_servers_settings(tmp_path):
    folder = DEPLOY / "kubernetes"
    files = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    objects = [one for name in files for one in yaml.safe_load_all((folder / name).read_text())]
    by_kind = {one["kind"]: one for one in objects}

    for one in objects:
        kubernetes_validate.validate(one, kubernetes_validate.latest_version(), strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(by_kind["Service"] | {"spek": {}}, "1.37", strict=True)

    assert {path.name for path in folder.iterdir()} == {*files, "kustomization.yaml"}
    settings = settings_in_container(by_kind["ConfigMap"]["data"], tmp_path)
    pod = by_kind["StatefulSet"]["spec"]["template"]["spec"]
    ports = {port["name"]: port["containerPort"] for port in pod["containers"][0]["ports"]}
    assert ports == {"ssh": settings.listen.port, "web": settings.web.port, "metrics": settings.metrics.port}
    assert pod["terminationGracePeriodSeconds"] >= settings.drain_seconds + CLOSING_SECONDS


async def test_each_alert_rule_fires_when_it_should():
    folder = DEPLOY / "prometheus"

    await output("promtool", "check", "config", folder / "prometheus.yml")
    await output("promtool", "test", "rules", folder / "alerts_test.yml")

    fired = re.findall(r"- alertname: (\w+)", (folder / "alerts_test.yml").read_text())
    assert set(fired) == set(re.findall(r"- alert: (\w+)", (folder / "alerts.yml").read_text()))


async def test_every_series_that_a_rule_reads_is_in_a_real_scrape(service):
    supervisors = WorkersMonitor()
    supervisors.workers = [worker := Worker(service.runtime.core.settings, WorkerSlot(), [])]
    async with open_monitor(Address("127.0.0.1", 0)) as monitor:
        with monitor.ready(service.runtime, service.door):
            worker.said = {"metrics": monitor.address}
            scraped = (await supervisors.metrics(None)).text.splitlines()
    rules = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
    read = re.findall(r"((?:bardo|process)_\w+)(?:\{(.*?)\})?", " ".join(rule["expr"] for rule in rules))

    assert len(read) >= len(rules)
    for name, matchers in read:
        series = [line for line in scraped if re.match(rf"{name}[ {{]", line)]
        assert series, name
        for label, values in re.findall(r'(?!job)\b(\w+)=~?"(.*?)"', matchers):
            for value in values.split("|"):
                assert any(f'{label}="{value}"' in line for line in series), (name, label, value)
