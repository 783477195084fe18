"""The crawler behind `fetch`. No other part of STRUCLICK sends requests to the web."""
