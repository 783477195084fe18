"""Page views and readers that the tests of access logs share."""

from tests.support.visits import (
    PageView,
    discover_band_topics,
    format_log_line,
    list_trail_rows,
    make_band_url,
    make_search_url,
    write_text,
)

SEARCH_URL = make_search_url("Fable songs")
RESULT_VIEWS = [PageView(1, 0, SEARCH_URL), PageView(1, 5, make_band_url(5), SEARCH_URL)]


def read_clicks(path, **options):
    """Return the (result, click) pairs, each repeated by its count."""
    rows = list_trail_rows(discover_band_topics(path, topics=("band:songs",), **options))
    return [row[2:4] for row in rows for _ in range(row[4])]


def read_logged_clicks(tmp_path, views, **options):
    return read_clicks(write_text(tmp_path / "access.log", map(format_log_line, views)), **options)
