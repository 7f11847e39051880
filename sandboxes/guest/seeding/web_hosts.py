"""Configures the web server for the seed's pages: routes, host names and the TLS certificate."""

from __future__ import annotations

import os
from contextlib import suppress
from urllib.parse import urlsplit

from .. import STATE_DIRECTORY
from ..effects import Effect
from ..spawn import run_tool
from ..system import read_text, remove_path, write_file
from ..web import LOCAL_NAMES, REMOTE_ADDRESS, Route, WebServer
from .bodies import join_chunks
from .context import SeedContext
from .formats import iter_body
from .stand_ins import find_libfaketime

_CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"
_SUBJECT_HASH = "f3cd5af7"  # Of CN=Internet, from `openssl x509 -hash`.


def create_server(context: SeedContext, requests: list[Effect]) -> WebServer:
    """Return a server that adopts the listeners of stub processes and appends each request's effect to `requests`."""
    ports = set()
    for page in context.seed.web:
        with suppress(ValueError):  # `start_server` reports an invalid URL.
            if (route := Route(page, b"", 0)).host == "localhost":
                ports.add(route.port)
    server = WebServer(requests, ports)
    context.machine.stub_launcher.on_listen = server.adopt_listener
    context.machine.loop.exit_callbacks.append(server.close_process_listeners)
    return server


def start_server(context: SeedContext, server: WebServer) -> None:
    """Add the seed's pages to `server`, make their hosts resolve to it, and start it."""
    for page in context.seed.web:
        with context.catch_errors(page.url):
            data = join_chunks(iter_body(context, page))
            server.routes.append(Route(page, data, max(page.size or 0, len(data))))
    hosts = list(dict.fromkeys(route.host for route in server.routes))
    _open_ports(context, server)
    with context.catch_errors("the names of the web hosts"):
        _register_host_names(hosts)
        _redirect_ip_addresses(
            context,
            [
                route
                for route in server.routes
                if _get_listen_address(route.host) == REMOTE_ADDRESS and _is_ip_address(route.host)
            ],
        )
    if https_routes := [route for route in server.routes if route.page.url.startswith("https")]:
        with context.catch_errors("the certificate for HTTPS"):
            _install_certificate(server, {urlsplit(route.page.url).hostname or "" for route in https_routes})
    server.start()
    context.stand_ins += [f"{host} is a local web server that answers with the seeded pages" for host in hosts]


def _open_ports(context: SeedContext, server: WebServer) -> None:
    """Listen on the address and port of each route, except those adopted from a stub process."""
    for address, port in sorted({(_get_listen_address(route.host), route.port) for route in server.routes}):
        if address != "127.0.0.1" or port not in server.adopted_ports:
            with context.catch_errors(f"the web port {port}"):
                server.listen(address, port)


def _register_host_names(hosts: list[str]) -> None:
    """Add the remote names among `hosts` to /etc/hosts."""
    if names := [host for host in hosts if _get_listen_address(host) == REMOTE_ADDRESS and not _is_ip_address(host)]:
        write_file("/etc/hosts", "".join(f"{REMOTE_ADDRESS} {name}\n" for name in names), append=True)


def _is_ip_address(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


def _get_listen_address(host: str) -> str:
    if host in LOCAL_NAMES:
        return "127.0.0.1"
    if host == os.uname().nodename.lower():
        return "127.0.1.1"
    return host if host.startswith("127.") and _is_ip_address(host) else REMOTE_ADDRESS


def _redirect_ip_addresses(context: SeedContext, routes: list[Route]) -> None:
    """Configure curl and wget to reach the server for `routes`, since a sandbox cannot add an IP address."""
    if not routes:
        return
    hosts = {f"[{route.host}]" if ":" in route.host else route.host for route in routes}
    write_file(f"{STATE_DIRECTORY}/.curlrc", "".join(f'connect-to = "{host}::{REMOTE_ADDRESS}:"\n' for host in hosts))
    proxy = f"http://{REMOTE_ADDRESS}:{routes[0].port}"
    write_file(
        f"{STATE_DIRECTORY}/wgetrc", f"http_proxy = {proxy}\nhttps_proxy = {proxy}\nno_proxy = localhost,127.0.0.1\n"
    )
    context.env |= {"CURL_HOME": STATE_DIRECTORY, "WGETRC": f"{STATE_DIRECTORY}/wgetrc"}
    context.stand_ins.append(f"only curl and wget can reach {', '.join(sorted(hosts))}")


def _install_certificate(server: WebServer, hosts: set[str]) -> None:
    """Create a self-signed certificate for `hosts`, add it to the trust store, and give it to `server`."""
    import ssl

    names = ",".join(f"{'IP' if _is_ip_address(host) else 'DNS'}:{host}" for host in sorted(hosts))
    key, certificate = f"{STATE_DIRECTORY}/key", f"{STATE_DIRECTORY}/certificate"
    # Backdate the certificate, so that it is valid at any seeded date.
    faketime_env = {"LD_PRELOAD": library, "FAKETIME": "1980-01-01 00:00:00"} if (library := find_libfaketime()) else {}
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 73000 -subj /CN=Internet"
    run_tool(
        "openssl",
        *request.split(),
        "-addext",
        f"subjectAltName={names}",
        "-keyout",
        key,
        "-out",
        certificate,
        env=faketime_env,
    )
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls_context.load_cert_chain(certificate, key)
    remove_path(key)
    write_file(_CA_BUNDLE, read_text(certificate), append=True)
    # OpenSSL's own lookup goes by this hash of the subject.
    write_file(f"/etc/ssl/certs/{_SUBJECT_HASH}.0", read_text(certificate))
    server.tls_context = tls_context
