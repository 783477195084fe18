"""Learned differences between a site's URLs in the trails and in the saved pages. They are used only for matching."""

import base64
import locale
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from struclick_shared.models.base import Model
from struclick_shared.urls.domains import get_host, get_site
from struclick_shared.urls.keys import make_link_key, resolve_url

_MIN_SUPPORT = 3
"""A difference is ignored only if it occurs with this many URLs that remain distinct without it."""
_MAX_CANDIDATES = 8
_RULES = frozenset({"prefix", "subdomain", "locale", "path_parameters", "extension", "escapes", "case"})
_LANGUAGES = "|".join(sorted({name[:2] for name in locale.locale_alias if name[2:3] == "_"}))
_PATH_RULES = {
    "locale": re.compile(rf"^(?:{_LANGUAGES})(?:[-_][a-z]{{2,4}})?(?:/|$)", re.IGNORECASE),
    "path_parameters": re.compile(r";[^/]*|/\w+=[^/]*"),
    "extension": re.compile(r"\.(?:s?html?|php|aspx?|jsp)$", re.IGNORECASE),
}
# A fast path for indexing: only the rules for subdomain, extension and case can change such a location.
_PLAIN_LOCATION = re.compile(r"([^/]*)/(?![A-Za-z]{2}[-_/.])([\w/.-]{3,}+)", re.ASCII)
_URL_IN_PATH = re.compile(r"[^?#]*?/https?:(?:/+(.*)|(?:%2F)+([^?]*).*)")
_URL_START = re.compile(r"(?:https?(?::|%3A))?(?:/|%2F)", re.IGNORECASE)
_BASE64_URL = re.compile(r"aHR0c[\w+/-]+", re.ASCII)
_NON_UTF8_ESCAPE = re.compile(r"%[A-F][0-9A-F]")
_LEGACY_CHARSETS = ("cp1252", "cp1251", "cp1250", "cp932", "euc-jp", "gb18030", "big5", "cp949", "koi8-r")


class _NormalForm(NamedTuple):
    location: str
    parameters: frozenset[tuple[str, str]]
    """Lowercase names with their values. The fragment is the parameter `#`."""


class UrlEquivalence(Model):
    """The default instance equates no keys."""

    rules: tuple[str, ...] = ()
    """The ignored differences in host, path and spelling."""
    rewrites: tuple[str, ...] = ()
    """`?name` replaces a redirector by the URL in that parameter. A charset decodes escapes that are not UTF-8."""
    ignored_parameters: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rules or self.rewrites or self.ignored_parameters)

    def match_keys(self, observed_keys: Iterable[str], known_keys: Collection[str]) -> dict[str, list[str]]:
        """Map each of `observed_keys` that is not in `known_keys` to its equivalents there, if it has any."""
        if not (unknown_keys := [key for key in observed_keys if key not in known_keys] if self else []):
            return {}
        keys_by_form = defaultdict(list)
        for key in known_keys:
            keys_by_form[self._normalize_key(key)].append(key)
        return {key: matches for key in unknown_keys if (matches := keys_by_form.get(self._normalize_key(key)))}

    def _normalize_key(self, key: str) -> _NormalForm:
        key = next((variant for rewrite, variant in _list_variants(key) if rewrite in self.rewrites), key)
        return _make_normal_form(key, self.rules, self.ignored_parameters)


class _Variant(NamedTuple):
    rewrite: str
    key: str
    form: _NormalForm
    """With all rules applied."""


def get_location(key: str) -> str:
    """Return the host and path of `key` after all rules. Equivalent keys have variants with one location."""
    if plain := _PLAIN_LOCATION.fullmatch(location := key.partition("?")[0]):
        path = plain[2][:-5] if plain[2].endswith(".html") else _PATH_RULES["extension"].sub("", plain[2])
        return f"{get_site(plain[1])}/{path.lower()}"
    return _make_normal_form(location, _RULES).location


def list_locations(key: str) -> set[str]:
    return {variant.form.location for variant in _analyze_key(key)}


def learn_equivalence(samples: Iterable[tuple[Iterable[str], Collection[str]]]) -> UrlEquivalence:
    """Return the recurring differences between keys in the trails and the most similar known keys.

    A sample is the clicks on a page with the page's links, or a site's results with its saved pages. A parameter
    whose value agrees more often than it differs identifies content, and is never ignored.
    """
    support: dict[tuple[str, str], set[_NormalForm]] = defaultdict(set)
    agreement = Counter[str]()
    for observed_keys, known_keys in samples:
        index = None
        for key in observed_keys:
            if key in known_keys:
                agreement.update(name for name, _ in _make_normal_form(key, _RULES).parameters)
                continue
            index = index or _index_variants(known_keys)
            for observed, known in _find_nearest_variants(key, index):
                names = {name for name, _ in observed.form.parameters ^ known.form.parameters}
                agreement.update(name for name, _ in observed.form.parameters & known.form.parameters)
                agreement.subtract(names)
                differences = {
                    "rules": _find_required_rules(observed.key, known.key, names),
                    "rewrites": {observed.rewrite, known.rewrite} - {""},
                    "ignored_parameters": names,
                }
                for field, values in differences.items():
                    for value in values:
                        support[field, value].add(_make_normal_form(known.key, _RULES, names))
    fields: dict[str, list[str]] = defaultdict(list)
    for (field, value), forms in sorted(support.items()):
        if len(forms) >= _MIN_SUPPORT and (field != "ignored_parameters" or agreement[value] < 0):
            fields[field].append(value)
    return UrlEquivalence.model_validate(fields)


def _make_normal_form(key: str, rules: Collection[str], ignored_parameters: Collection[str] = ()) -> _NormalForm:
    if "prefix" in rules and "/http" in key and (match := _URL_IN_PATH.fullmatch(key)):
        key = make_link_key(f"https://{match[1] or unquote(match[2] or '')}") or key
    key, _, fragment = key.partition("#")
    location, _, query = key.partition("?")
    host, _, path = location.partition("/")
    for rule, regex in _PATH_RULES.items():
        path = regex.sub("", path) if rule in rules else path

    def normalize_text(text: str) -> str:
        text = unquote(unquote(text)).replace("+", " ") if "escapes" in rules else text
        return text.lower() if "case" in rules else text

    pairs = [pair.partition("=") for pair in query.split("&") if pair] + [("#", "", fragment)] * bool(fragment)
    return _NormalForm(
        f"{get_site(host) if 'subdomain' in rules else host}/{normalize_text(path)}",
        frozenset((n.lower(), normalize_text(value)) for n, _, value in pairs if n.lower() not in ignored_parameters),
    )


def _list_variants(key: str) -> Iterator[tuple[str, str]]:
    """Yield each rewrite that applies to `key`, with its result."""
    for pair in key.partition("#")[0].partition("?")[2].split("&"):
        name, _, value = ("", "", pair) if _URL_START.match(pair) else pair.partition("=")
        value = unquote(value)
        if encoded := _BASE64_URL.search(value):
            with suppress(ValueError):
                value = base64.urlsafe_b64decode(encoded[0] + "=" * (-len(encoded[0]) % 4)).decode()
        if _URL_START.match(value):
            url = resolve_url(f"https://{get_host(key)}/", value if "/" in value else unquote(value))
            yield f"?{name.lower()}", make_link_key(url) or key
    if _NON_UTF8_ESCAPE.search(key):
        for charset in _LEGACY_CHARSETS:
            yield charset, unquote(key, charset)


def _analyze_key(key: str) -> list[_Variant]:
    return [_Variant(name, text, _make_normal_form(text, _RULES)) for name, text in [("", key), *_list_variants(key)]]


def _index_variants(keys: Iterable[str]) -> dict[object, list[_Variant]]:
    """Return the variants of `keys` by location, and by location and parameter."""
    index = defaultdict[object, list[_Variant]](list)
    for variant in (variant for key in sorted(keys) for variant in _analyze_key(key)):
        for parameter in (None, *variant.form.parameters):
            index[variant.form.location, parameter].append(variant)
    return index


def _find_nearest_variants(key: str, index: dict[object, list[_Variant]]) -> list[tuple[_Variant, _Variant]]:
    """Return the pairs with one location and the most equal parameters. At most one side of a pair is rewritten."""
    scores = {
        (observed, known): (len(observed.form.parameters & known.form.parameters), not observed.rewrite + known.rewrite)
        for observed in _analyze_key(key)
        for parameter in (None, *observed.form.parameters)
        if len(candidates := index.get((observed.form.location, parameter), [])) <= _MAX_CANDIDATES
        for known in candidates
        if not (observed.rewrite and known.rewrite)
    }
    best_score = max(scores.values(), default=None)
    return [pair for pair, score in scores.items() if score == best_score]


def _find_required_rules(first_key: str, second_key: str, ignored_parameters: Collection[str]) -> frozenset[str]:
    rules = _RULES
    for rule in sorted(_RULES):
        forms = {_make_normal_form(key, rules - {rule}, ignored_parameters) for key in (first_key, second_key)}
        rules -= {rule} if len(forms) == 1 else set()
    return rules
