"""Query resolution and export over the active publications."""
