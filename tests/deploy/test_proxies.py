"""HAProxy and nginx run the files in deploy/, with loopback addresses put in, before real servers."""

import re
import ssl
import tomllib
from contextlib import AsyncExitStack

from service.base.settings import Address
from service.server.monitoring.server import open_monitor
from tests.support.clients import listening, program
from tests.support.loopback import free_port
from tests.support.manual import ROOT
from tests.support.waiting import until
from tests.support.web import WebService, hear, self_signed

CLIENT = "127.0.0.7"  # so that it can be told from the proxy
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    client_body_temp_path tmp; proxy_temp_path tmp; access_log off;
    fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    include bardo.conf;
}
"""


def adapted(name, changes):
    text = (ROOT / "deploy" / name).read_text()
    for pattern, new in changes.items():
        text, count = re.subn(pattern, str(new), text)
        assert count, pattern
    return text


async def test_haproxy_passes_a_draining_server_over_until_none_is_ready(tmp_path):
    ssh, web, (cert, key) = free_port(), free_port(), self_signed(tmp_path)
    url = f"https://localhost:{web}"
    (tmp_path / "site.pem").write_text(cert.read_text() + key.read_text())
    changes = {
        "bind :22": f"bind 127.0.0.1:{ssh}",
        "bind :443": f"bind 127.0.0.1:{web}",
        "/etc/haproxy": tmp_path,
        r"resolvers names\n.*\n.*\n": "",
        " resolvers names init-addr none": "",
        "inter 2s": "inter 50ms",
        "maxconn 20000": "maxconn 100",
    }
    async with AsyncExitStack() as stack:
        servers, monitors = [], []
        for name in ("bardo-1", "bardo-2"):
            server = WebService(tmp_path, proxy_from="127.0.0.1", web_url=url)
            server.known_hosts = tmp_path / name
            servers.append(await stack.enter_async_context(server))
            monitors.append(monitor := await stack.enter_async_context(open_monitor(Address("127.0.0.1", 0))))
            stack.enter_context(monitor.ready(server.runtime, server.door))
            changes[f"{name}:2222 check port 9464"] = (
                f"{server.door.address} check port {monitor.address.port}"
            )
            changes[f"{name}:8022"] = server.web.address
        one, two = servers
        ops = await one.add_user("ops")
        await two.runtime.core.changes.catch_up()
        (tmp_path / "haproxy.cfg").write_text(adapted("haproxy/haproxy.cfg", changes))
        log = stack.enter_context((tmp_path / "haproxy.log").open("w"))
        await stack.enter_async_context(program("haproxy", "-db", "-f", tmp_path / "haproxy.cfg", out=log))
        await listening(ssh)

        async def four_come():
            """How many each server got."""
            before = [set(server.runtime.presence.visits) for server in servers]
            for _ in range(4):
                connection = await one.connect(ops, port=ssh, local_addr=(CLIENT, 0))
                await connection.run("help", check=True)
            new = [server.runtime.presence.visits - old for server, old in zip(servers, before, strict=True)]
            assert {visit.caller.address for visits in new for visit in visits} == {CLIENT}
            return [len(visits) for visits in new]

        async def drain(monitor, said):
            monitor.draining = True
            await until(lambda: said in (tmp_path / "haproxy.log").read_text())

        assert all(await four_come())
        await drain(monitors[0], "ssh-ready/one is DOWN")
        assert await four_come() == [0, 4]
        assert one.runtime.presence.visits
        await drain(monitors[1], "ssh-ready/two is DOWN")
        assert sum(await four_come()) == 4

        one.port = ssh
        async with one.client(ops, url=url, tls=ssl.create_default_context(cafile=cert)) as client:
            async with client.ws_connect("ws?width=80&height=24&still") as tab:
                assert await hear(tab, "frame")
            assert all(cookie["secure"] for cookie in client.cookie_jar)


async def test_nginx_carries_a_tab_and_lets_no_client_choose_its_address(tmp_path):
    port, (cert, key) = free_port(), self_signed(tmp_path)
    url = f"https://localhost:{port}"
    advised = re.findall(r"^#   (.*)", (ROOT / "deploy/nginx/bardo.conf").read_text(), re.M)
    async with WebService(tmp_path, **tomllib.loads("\n".join(advised)) | {"web_url": url}) as service:
        changes = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "127.0.0.1:8022": service.web.address,
            "/etc/ssl/bardo/fullchain.pem": cert,
            "/etc/ssl/bardo/privkey.pem": key,
            "/var/log/nginx": tmp_path,
        }
        (tmp_path / "bardo.conf").write_text(adapted("nginx/bardo.conf", changes))
        (tmp_path / "nginx.conf").write_text(NGINX)
        ops, tls = await service.add_user("ops"), ssl.create_default_context(cafile=cert)
        async with program("nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"):
            await listening(port)
            async with (
                service.client(ops, url=url, tls=tls, **{"X-Forwarded-For": "203.0.113.9"}) as client,
                client.ws_connect("ws?width=80&height=24&still") as tab,
            ):
                assert await hear(tab, "frame")
                assert [visit.caller.address for visit in service.runtime.presence.visits] == ["127.0.0.1"]
                assert all(cookie["secure"] for cookie in client.cookie_jar)
                await client.get("session?code=secret")
            await until(lambda: "GET /session 204" in (tmp_path / "bardo.log").read_text())
    assert "secret" not in (tmp_path / "bardo.log").read_text()
