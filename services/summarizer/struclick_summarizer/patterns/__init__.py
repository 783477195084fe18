"""URL patterns, and the assignment of pages to them."""
