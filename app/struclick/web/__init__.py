"""The HTTP service: the API, the search pages, the inspector, and corrections in the browser."""
