import re
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
import requests
from starlette.requests import Request
from starlette.responses import Response

import struclick
from struclick.web import access
from tests.support.published import start_server

TOKEN = "example-token-0123456789"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
INSPECTOR_PATHS = [
    "/topic?name=musician:songs",
    "/entity?topic=musician:songs&entity=Adele",
    "/page?topic=musician:songs&number=1",
    "/corrections",
]
BLOCK_FORM = {"action": "block", "topic": "musician:songs", "entity": "Adele", "item": "Hello"}


@pytest.fixture(scope="module")
def admin_url(store):
    with start_server(store, "--admin", "--allow-host", "answers.example", token=TOKEN) as url:
        yield url


def start_session(url):
    """Return a signed-in session, and the CSRF token of its forms."""
    session = requests.Session()
    html = session.post(f"{url}/login", {"token": TOKEN, "back": "topic?name=film%3Acast"}).text
    return session, re.search(r'name="csrf_token" value="(\w+)"', html)[1]


def test_inspector_needs_the_token_on_a_non_loopback_address(store):
    public_paths = ["/", "/?q=Adele songs", "/docs", "/api/answer?q=Adele songs", "/api/topics", "/metrics", "/health"]
    with start_server(store, "--host", "0.0.0.0", token=TOKEN) as url:
        assert {requests.get(url + path).status_code for path in [*INSPECTOR_PATHS, "/saved"]} == {401}
        assert {requests.get(url + path, headers=BEARER).status_code for path in INSPECTOR_PATHS} == {200}
        assert {requests.get(url + path).status_code for path in public_paths} == {200}
        for path in public_paths[:2]:
            text = re.sub("<[^>]*>", "", requests.get(url + path).text)
            assert not re.search("entit|intent|wrapper|topic|confidence|correction", text, re.IGNORECASE)
        assert requests.post(f"{url}/correct", BLOCK_FORM, headers=BEARER).status_code == 403


def test_generated_token_is_printed_and_accepted(store):
    command = [sys.executable, "-m", "struclick", "serve", "--host", "0.0.0.0", "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env={"STRUCLICK_STORE": store.location}
    ) as server:
        try:
            url = "http://127.0.0.1:" + re.search(r":(\d+) ", server.stderr.readline())[1] + "/corrections"
            token = re.search(r"the token (\S+)", server.stderr.readline())[1]
            assert requests.get(url).status_code == 401
            assert requests.get(url, headers={"Authorization": f"Bearer {token}"}).status_code == 200
        finally:
            server.terminate()


def test_loopback_server_with_a_token_protects_the_inspector_from_proxied_requests(admin_url):
    assert requests.get(f"{admin_url}/corrections").status_code == 200
    assert requests.get(f"{admin_url}/corrections", headers={"Host": "answers.example"}).status_code == 401


def test_write_is_refused_without_the_token_or_from_another_site(admin_url, base_url, store):
    session, csrf_token = start_session(admin_url)
    url, form = f"{admin_url}/correct", BLOCK_FORM | {"csrf_token": csrf_token}
    responses = [
        (401, requests.post(url, form)),
        (401, requests.post(url, form, headers={"Authorization": "Bearer wröng"})),
        (401, requests.post(url, form, cookies=dict.fromkeys(session.cookies.keys(), "9999999999.00"))),
        (401, requests.post(f"{admin_url}/login", {"token": "wrong"})),
        (403, session.post(url, BLOCK_FORM)),
        (403, session.post(url, form, headers={"Sec-Fetch-Site": "same-site"})),
        (403, session.post(url, form, headers={"Origin": "https://other.example"})),
        (403, session.post(url, form, headers={"Origin": "null"})),
        (403, requests.post(f"{base_url}/correct", form)),
        (405, session.get(url, params=form)),
        (400, session.post(url, form | {"action": "other"})),
    ]
    assert [response.status_code for _, response in responses] == [status for status, _ in responses]
    assert not struclick.corrections(store=store).blocked
    assert session.post(url, form, headers={"Origin": admin_url}).ok
    assert struclick.unblock("Adele", item="Hello", store=store)


@pytest.mark.parametrize(
    "back", ["https://other.example/?", "//other.example/?", "?\r\nx: y"], ids=["url", "host", "newline"]
)
def test_sign_in_redirects_only_to_own_pages(admin_url, back):
    response = requests.post(f"{admin_url}/login", {"token": TOKEN, "back": back}, allow_redirects=False)
    assert response.headers["location"] == "./"
    assert "HttpOnly" in response.headers["set-cookie"]
    assert TOKEN not in response.headers["set-cookie"]


def test_session_expires(monkeypatch):
    policy, response = access.AccessPolicy(TOKEN, is_admin=True, trusts_loopback=False), Response()
    policy.start_session(Request({"type": "http", "path": "/", "headers": []}), response)
    request = Request({"type": "http", "headers": [(b"cookie", response.headers["set-cookie"].encode())]})
    assert policy.identify_viewer(request).can_correct
    monkeypatch.setattr(access, "time", SimpleNamespace(time=lambda: time.time() + 13 * 3600))
    assert not policy.identify_viewer(request).can_inspect


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"admin": True}, "at least 16"),
        ({"token": "short"}, "at least 16"),
        ({"admin": True, "api_only": True}, "omits"),
    ],
    ids=["no-token", "short-token", "api-only"],
)
def test_unsafe_options_are_refused(store, options, message):
    with pytest.raises(struclick.StruclickError, match=message):
        struclick.web_app(store, **options)
