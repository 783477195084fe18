"""Assignment of an origin (scheme and host) to each path in an access log."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from struclick_shared.errors import InputError
from struclick_summarizer.tabular.arrow_operations import map_distinct, set_columns
from struclick_summarizer.trails.referrer_recovery import ORIGIN_ONLY_REGEX, get_url_host

_MAX_VOTE_COUNT = 20_000
_MIN_VOTE_SHARE = 0.05


@dataclass
class _LogEvidence:
    path: str
    has_hostless_requests: bool = False
    votes: tuple[Counter[str], ...] = field(default_factory=lambda: (Counter(), Counter(), Counter()))
    """Counts of referrer origins, strongest evidence first: the referrer's path is a request in this log and is no
    search; it is a request in this log; it is no search."""


class OriginResolver:
    """Call `add_requests` for all requests, then `resolve_urls`."""

    def __init__(self, site: str | None, query_regex: str, file_count: int) -> None:
        self._site, self._query_regex, self._file_count = site, query_regex, file_count
        self._logs: dict[int, _LogEvidence] = {}
        self._logged_hosts: set[str] = set()

    def add_requests(self, requests: pa.Table, file_index: int, path: str) -> None:
        log = self._logs.setdefault(file_index, _LogEvidence(path))
        hosts = set(pc.unique(requests["host"]).to_pylist())
        self._logged_hosts.update(map(_normalize_host, hosts - {""}))
        log.has_hostless_requests |= "" in hosts
        if log.votes[0].total() > _MAX_VOTE_COUNT:
            return
        referrers = pc.extract_regex(requests["referrer"], r"^(?P<origin>https?://[^/?#]+)(?P<path>/.+)").drop_null()
        origins, paths = (pc.struct_field(referrers, name) for name in ("origin", "path"))
        is_requested, is_search = pc.is_in(paths, requests["url"]), pc.match_substring_regex(paths, self._query_regex)
        masks = [pc.and_not(is_requested, is_search), is_requested, pc.invert(is_search)]
        for votes, mask in zip(log.votes, masks, strict=True):
            votes.update(origins.filter(mask).to_pylist())

    def resolve_urls(self, events: pa.Table) -> pa.Table:
        """Return `events` with absolute URLs and the columns `is_request` and `is_host_inferred`.

        A path is on its logged host. Without one, it is on its referrer's origin if the log belongs to that origin
        too, and otherwise on the log's main origin.
        """
        votes = sum((log.votes[0] + log.votes[1] for log in self._logs.values()), Counter[str]())
        known_origins = [self._site] if self._site else _rank_origins(votes)
        # If the site's own host is never logged, the logged hosts are internal server names.
        use_hosts = not known_origins or _normalize_host(get_url_host(known_origins[0])) in self._logged_hosts
        origins_by_file = [self._get_log_origins(index, use_hosts) for index in range(self._file_count)]

        def find_host_origin(host: str) -> str | None:
            exact = (origin for origin in known_origins if get_url_host(origin) == host.lower())
            similar = (o for o in known_origins if _normalize_host(get_url_host(o)) == _normalize_host(host))
            default = f"https://{_remove_port(host.lower())}"
            return next(exact, None) or next(similar, default) if host and use_hosts else None

        file_indices, referrers = events["file_index"], events["referrer"]
        inferred = pa.array([origins[0] if origins else "" for origins in origins_by_file]).take(file_indices)
        for origin in sorted({origin for origins in origins_by_file for origin in origins[1:]}):
            is_served = pa.array([origin in origins for origins in origins_by_file]).take(file_indices)
            is_source = pc.and_not(
                pc.starts_with(referrers, f"{origin}/"), pc.match_substring_regex(referrers, ORIGIN_ONLY_REGEX)
            )
            inferred = pc.if_else(pc.and_(is_served, is_source), origin, inferred)
        logged, is_path = (
            map_distinct(find_host_origin, events["host"], pa.string()),
            pc.starts_with(events["url"], "/"),
        )
        return set_columns(
            events,
            url=pc.binary_join_element_wise(pc.if_else(is_path, pc.coalesce(logged, inferred), ""), events["url"], ""),
            is_request=pa.array([index in self._logs for index in range(self._file_count)]).take(file_indices),
            is_host_inferred=pc.and_(is_path, pc.is_null(logged)),
        )

    def _get_log_origins(self, file_index: int, use_hosts: bool) -> list[str]:
        """Return a log's origins, the main one first. A log without evidence uses that of the other logs."""
        log = self._logs.get(file_index)
        if not log or (use_hosts and not log.has_hostless_requests):
            return []
        if self._site:
            return [self._site]
        for tier, log_votes in enumerate(log.votes):
            if votes := log_votes or sum((other.votes[tier] for other in self._logs.values()), Counter()):
                min_vote_count = max(votes.values()) * (1 if tier else _MIN_VOTE_SHARE)
                return [origin for origin in _rank_origins(votes) if votes[origin] >= min_vote_count]
        if self._logged_hosts:
            return []
        raise InputError(
            f"{log.path}: no referrer shows which site the log belongs to; pass --site. Browsers send only the origin "
            "as the referrer between hosts, or if the site's Referrer-Policy requires it"
        )


def _rank_origins(votes: Counter[str]) -> list[str]:
    return sorted(votes, key=lambda origin: (-votes[origin], origin))


def _remove_port(host: str) -> str:
    name, _, port = host.rpartition(":")
    return name if name and port.isdigit() else host


def _normalize_host(host: str) -> str:
    return _remove_port(host.lower()).removeprefix("www.")
