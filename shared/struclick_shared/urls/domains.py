"""Hosts and registered domains of page keys."""

from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path

lazy from publicsuffixlist import PSLFILE, PublicSuffixList

from struclick_shared.urls.keys import make_page_key

_RESERVED_TOP_LEVEL_DOMAINS = ("example", "internal", "localhost", "test")


def get_host(key: str) -> str:
    """Return the `host[:port]` of a page key."""
    return key.partition("/")[0]


def get_site(key: str) -> str:
    """Return the registered domain of a page key or host. An IP address or a name such as `localhost` is its own."""
    return _get_registered_domain(_get_hostname(key))


def is_in_domains(key: str, domains: tuple[str, ...]) -> bool:
    """Return True if the host of `key` is one of `domains` or a subdomain. A domain may be a URL or start with `*.`."""
    return bool(domains) and f".{_get_hostname(key)}".endswith(_make_domain_suffixes(domains))


def has_known_suffix(hostname: str) -> bool:
    """Return True for an IPv4 address, and for a name under a public or reserved top-level domain."""
    last_label = hostname.rpartition(".")[2]
    if last_label.isdigit() or last_label in _RESERVED_TOP_LEVEL_DOMAINS:
        return True
    return _get_suffix_list(hostname).publicsuffix(hostname, accept_unknown=False) is not None


def _get_hostname(key: str) -> str:
    host = get_host(key)
    return host.rpartition(":")[0] if ":" in host and host[-1] != "]" else host


@lru_cache(maxsize=8)
def _make_domain_suffixes(domains: tuple[str, ...]) -> tuple[str, ...]:
    urls = (domain if "://" in domain else f"http://{domain.lstrip('*.')}" for domain in domains)
    return tuple(f".{_get_hostname(make_page_key(url))}" for url in urls)


@lru_cache(maxsize=4096)
def _get_registered_domain(hostname: str) -> str:
    if hostname.startswith("[") or hostname.rpartition(".")[2].isdigit():
        return hostname
    return _get_suffix_list(hostname).privatesuffix(hostname) or hostname


def _get_suffix_list(hostname: str) -> PublicSuffixList:
    """Loading the whole list is slow, so only a name with Punycode gets more than its top-level domain's rules."""
    return _load_suffix_list("" if "xn--" in hostname else hostname.rpartition(".")[2].lower())


@lru_cache(maxsize=1024)
def _load_suffix_list(top_level_domain: str) -> PublicSuffixList:
    if not top_level_domain:
        return PublicSuffixList()
    return PublicSuffixList(_read_rules().get(top_level_domain, []), accept_encoded_idn=False)


@cache
def _read_rules() -> dict[str, list[str]]:
    rules = defaultdict(list)
    for line in Path(PSLFILE).read_text("utf-8").splitlines():
        if line and line[0] != "/":
            rules[line.rpartition(".")[2]].append(line)
    return rules
