"""URL keys, domains and filters."""
