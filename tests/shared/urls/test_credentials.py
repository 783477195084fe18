import pytest

from struclick_shared.urls.credentials import strip_credentials
from struclick_shared.urls.keys import make_link_key

TOKEN = "0123456789abcdef01234567"
CASES = {
    "userinfo": ("HTTPS://me:p@ss@A.example/x@y?a=b@c", "HTTPS://A.example/x@y?a=b@c"),
    "java session": ("https://a.example/b;jsessionid=A1.node;v=2?a=1#c", "https://a.example/b;v=2?a=1#c"),
    "asp.net session": (f"https://a.example/(X(1)S({TOKEN}))/b", "https://a.example/b"),
    "only parameter": ("https://a.example/b?PHPSESSID=1#top", "https://a.example/b#top"),
    "among others": (f"https://a.example/?z=%7E&sid={TOKEN}&utm_id=1&_csrf=x", "https://a.example/?z=%7E&utm_id=1"),
    "oauth fragment": ("https://a.example/b#access_token=x&state=1", "https://a.example/b#state=1"),
    "route query": ("https://a.example/#/b?authenticity_token=x", "https://a.example/#/b"),
}


@pytest.mark.parametrize(("url", "expected"), CASES.values(), ids=CASES)
def test_credentials_are_removed_from_urls_and_keys(url, expected):
    assert strip_credentials(url) == expected
    assert make_link_key(url) == make_link_key(expected)


@pytest.mark.parametrize("path", ["/b", "/@me", "/(f(x))/", "/b?sid=7&sessionid=12&token=ETH", "/a=b?", "/b?a=1&&#"])
def test_other_urls_are_unchanged(path):
    assert strip_credentials(f"https://a.example{path}") == f"https://a.example{path}"
