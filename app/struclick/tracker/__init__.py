"""The script that records, in a site's own access log, the clicks that cause no request."""

from importlib.resources import files


def read_tracker_script() -> str:
    """Return the JavaScript to serve with the site's pages."""
    return files(__name__).joinpath("struclick.js").read_text("utf-8")
