"""Registers the fixtures that several test directories share."""

pytest_plugins = ["tests.support.browser", "tests.support.s3"]
