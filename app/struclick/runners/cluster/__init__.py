"""Execution of a run on Celery workers and Redis queues."""
