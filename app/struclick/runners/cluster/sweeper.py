"""Expires the leases of dead workers and resends lost messages. Every worker sweeps, so there is no leader."""

from time import monotonic

from struclick.runners.cluster.broker import TaskQueues
from struclick.runners.cluster.ledger import Ledger


class Sweeper:
    def __init__(self, ledger: Ledger, queues: TaskQueues, lease_seconds: float) -> None:
        self._ledger = ledger
        self._queues = queues
        self._lease_seconds = lease_seconds
        self._last_contact = self._connected_since = monotonic()

    def sweep(self) -> None:
        self._ledger.delete_old_runs()
        now = monotonic()
        if now - self._last_contact > self._lease_seconds / 2:
            self._connected_since = now
        self._last_contact = now
        # No lease can be renewed during an outage, so live workers get one lease period after it to renew.
        if now - self._connected_since >= self._lease_seconds:
            self._queues.send_messages(self._ledger.expire_leases())
        self._queues.resend_missing_messages(self._ledger.take_overdue_messages(self._lease_seconds / 4), self._ledger)
