"""A URL pattern, and the format of its entity pages."""

from struclick_shared.models.base import Model


class Pattern(Model):
    id: str
    category: str
    site: str
    text: str
    """The readable form: `example.org/music/*`."""
    regex: str
    """Matches whole page keys."""
    url_regex: str = ""
    """Matches raw URLs, for use in other programs."""
    page_count: int = 0


class PageFormat(Model):
    """XPath rules that recognize an entity's page and read the entity's name."""

    name_xpath: str
    fallback_name_xpaths: tuple[str, ...] = ()
    """For the site's other layouts. They are tried in order where `name_xpath` gives an empty string."""
    check_xpath: str = "true()"
    index_page_keys: tuple[str, ...] = ()
    """The pages of the site's menus. They are not entity pages, whatever their template."""
    prefilter_tokens: tuple[str, ...] = ()
    """The check fails on HTML that contains none of these strings, so such a page is not parsed."""
