"""The subdomains of a site that have the template of its examples, as when each city or each entity has one."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from struclick_shared.urls.domains import get_host, get_site
from struclick_summarizer.patterns.discovery import MIN_SUBDOMAIN_COUNT
from struclick_summarizer.patterns.generalization import find_similar_pages, generalize_pages
from struclick_summarizer.patterns.url_pattern import UrlPattern


def merge_keys(key_lists: Iterable[Iterable[str]]) -> list[str]:
    """Return all keys in a pseudorandom order that does not depend on the order of `key_lists`."""
    return sorted([*keys for keys in key_lists], key=lambda key: (zlib.crc32(key.encode()), key))


def group_hosts(
    keys_by_host: Mapping[str, Sequence[str]], example_keys: Sequence[str], read_html: Callable[[str], bytes]
) -> list[list[str]]:
    """Return each host alone, and then for each site the hosts that its first host with examples teaches."""
    hosts_by_site, examples_by_host = defaultdict(list), defaultdict(list)
    for host in sorted(keys_by_host):
        hosts_by_site[host if ":" in host else get_site(host)].append(host)
    for key in example_keys:
        examples_by_host[get_host(key)].append(key)
    groups = []
    for hosts in hosts_by_site.values():
        example_hosts = [host for host in hosts if host in examples_by_host]
        if 0 < len(example_hosts) < len(hosts):
            first, *others = example_hosts
            references = examples_by_host[first]
            sibling_keys = merge_keys(keys_by_host[host] for host in hosts if host not in example_hosts)
            similar = set(map(get_host, find_similar_pages(references, sibling_keys, read_html)))
            if len(similar) >= MIN_SUBDOMAIN_COUNT:  # The sample stands for the hosts that it lacks.
                similar = set(hosts).difference(example_hosts)
            if similar:
                similar.update(
                    host for host in others if find_similar_pages(references, examples_by_host[host], read_html)
                )
                groups.append([first, *sorted(similar)])
    grouped = {*group for group in groups}
    return [*([host] for host in sorted(keys_by_host) if host not in grouped), *groups]


def generalize_site(example_keys: Sequence[str], similar_keys: Sequence[str], keys: Sequence[str]) -> list[UrlPattern]:
    """Like `generalize_pages` for pages of several hosts of one site. The patterns match on any of its hosts."""
    site = get_site(example_keys[0])

    def remove_subdomains(page_keys: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(site + key.removeprefix(get_host(key)) for key in page_keys))

    patterns = generalize_pages(*map(remove_subdomains, (example_keys, similar_keys, keys)))
    return [UrlPattern(f"*.{text}", rf"(?:[^./]+\.)*(?:{regex})") for text, regex in patterns]
