"""Measurements of accuracy, speed and scale. Run each from the checkout: `python -m benchmarks.accuracy`."""
