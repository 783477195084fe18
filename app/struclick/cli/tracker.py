"""`struclick tracker`."""

import sys

from struclick.tracker import read_tracker_script


def tracker() -> None:
    """Print the script that records #fragment and outbound clicks in your own access log.

    Example: struclick tracker > /var/www/html/struclick.js
    """
    sys.stdout.write(read_tracker_script())
