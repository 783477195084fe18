"""Parts that several test directories share."""
