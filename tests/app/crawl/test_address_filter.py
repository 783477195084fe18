"""Other ranges than loopback are tested as addresses alone: nothing here connects to them or looks a name up."""

import socket
import ssl
import subprocess

import pytest

from struclick import InputError, StruclickError
from struclick.crawl.address_filter import AddressFilter, NotFetchedError, is_public_address
from tests.support.loopback import LoopbackServer, make_handler
from tests.support.programs import require_program

PRIVATE_ADDRESSES = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.9 192.0.2.1 192.168.1.1
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2001::1 2001:db8::1 2002:a00:1::1 fc00::1 fd00::1 fe80::1%eth0 fec0::1 ff0e::1"""


def make_resolver(*addresses):
    return lambda host, port, *_, **__: [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in addresses]


def test_only_public_ranges_are_accepted():
    assert [address for address in PRIVATE_ADDRESSES.split() if is_public_address(address)] == []
    assert all(map(is_public_address, ["93.184.216.34", "172.32.0.1", "2606:2800::1", "64:ff9b::93.184.216.34"]))


def test_one_private_address_refuses_a_name_unless_that_name_is_allowed(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", make_resolver("93.184.216.34", "10.0.0.1"))
    for allowed in ([], ["other.example"], ["wiki.example:81"], ["10.0.0.1"], ["example"]):
        with pytest.raises(NotFetchedError):
            AddressFilter(allowed).resolve_host("wiki.example", 80)
    for allowed in ("wiki.example", "WIKI.example:80", "https://wiki.example/"):
        assert AddressFilter([allowed]).resolve_host("wiki.example", 80) == ["93.184.216.34", "10.0.0.1"]
    with pytest.raises(InputError, match="HOST:PORT"):
        AddressFilter(["*.example"])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_by_default_loopback_gets_no_request(site, host):
    site.result_paths = [f"http://{host}:{site.server.server_port}{path}" for path in site.result_paths]
    with pytest.raises(StruclickError, match="not a public address; --allow-host"):
        site.fetch(allow_hosts=[])
    assert site.server.requests == []


def test_redirects_and_sitemaps_are_filtered(site):
    with LoopbackServer() as other:
        site.result_paths.append("/go")
        site.routes["/go"] = make_handler(status=302, Location=f"{other.url}/secret")
        site.routes["/robots.txt"] = [
            make_handler(f"Sitemap: {other.url}/map.xml"),
            make_handler(status=302, Location=other.url),
        ]
        [skipped] = site.fetch().skipped
        assert (skipped.file, skipped.count) == (other.host, 2)
        with pytest.raises(StruclickError, match="not a public address"):
            site.fetch()
        assert other.requests == []


def test_connection_uses_the_verified_address(site, monkeypatch):
    names = []

    def resolve_name(host, port, *args, **kwargs):
        names.append(host)
        return make_resolver("127.0.0.1")(host, port)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_name)
    site.result_paths = [f"http://wiki.example:{site.server.server_port}/band/amber"]
    assert site.fetch(allow_hosts="wiki.example").fetched == 1
    assert names == ["wiki.example", "127.0.0.1"]
    assert site.server.requests[-1].headers["Host"] == f"wiki.example:{site.server.server_port}"


def test_no_proxy_password_or_cookie_is_used(site, monkeypatch):
    (site.directory / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(site.directory / "netrc"))
    site.routes["/band/amber"] = make_handler("x", Set_Cookie="id=secret")
    site.result_paths[1] = f"http://me:secret@{site.server.host}/band/brisk"
    with LoopbackServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert site.fetch().fetched == 3
        assert proxy.requests == []
    assert not any({"Authorization", "Cookie"} & set(request.headers) for request in site.server.requests)


def test_https_address_and_certificate_are_verified(site, monkeypatch):
    key, certificate = site.directory / "key.pem", site.directory / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([require_program("openssl"), *options.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    tls_server = LoopbackServer(site.routes)
    tls_server.socket = context.wrap_socket(tls_server.socket, server_side=True)
    site.result_paths = [f"https://localhost:{tls_server.server_port}{path}" for path in site.result_paths]
    with tls_server:
        with pytest.raises(StruclickError, match="not a public address"):
            site.fetch()
        with pytest.raises(StruclickError, match="certificate"):
            site.fetch(allow_hosts="localhost")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert site.fetch(allow_hosts="localhost").fetched == 3
