"""The URL filter of `--include` and `--exclude`."""

import re
from collections.abc import Iterable
from fnmatch import translate

from struclick_shared.urls.keys import make_page_key


class UrlGlobs:
    """A glob matches a whole URL, its page key or its path. `*` is the only wildcard, and also matches `/`."""

    def __init__(self, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> None:
        self._include = [_compile_glob(glob) for glob in include]
        self._exclude = [_compile_glob(glob) for glob in exclude]

    def is_allowed(self, url: str) -> bool:
        if not self._include and not self._exclude:
            return True
        key, schemeless = make_page_key(url), _strip_scheme(url)
        variants = (url, key, schemeless, key[key.find("/") :], schemeless[schemeless.find("/") :])
        is_included = not self._include or any(glob.match(text) for glob in self._include for text in variants)
        return is_included and not any(glob.match(text) for glob in self._exclude for text in variants)


def _strip_scheme(url: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", url, flags=re.IGNORECASE)


def _compile_glob(glob: str) -> re.Pattern[str]:
    return re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", _strip_scheme(glob.strip()))))
