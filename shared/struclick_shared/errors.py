"""Errors whose message is meant for users: one line that names the cause."""


class StruclickError(Exception):
    """Something that the user can put right. Trying again unchanged will not help."""


class InputError(StruclickError):
    """An input is missing, unreadable or mostly unusable. The message names the file."""
