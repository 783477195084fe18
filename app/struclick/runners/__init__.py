"""Task execution, on one machine or on a cluster."""
