"""The Celery transport: one queue for each stage, and JSON messages that hold a run id and a task id."""

import json
import logging
import ssl
from collections.abc import Iterable

from celery import Celery
from celery.loaders.base import BaseLoader
from kombu.exceptions import OperationalError
from redis import RedisError

from struclick.runners.cluster.ledger import TIMEOUT_SECONDS, Ledger, TaskMessage
from struclick.runners.cluster.settings import ClusterSettings

TASK_NAME = "struclick.perform"

log = logging.getLogger(__name__)


class _EmptyLoader(BaseLoader):  # type: ignore[misc]
    """Ignores CELERY_CONFIG_MODULE and any `celeryconfig` module."""

    def read_configuration(self) -> dict[str, object]:
        return {}


class _IsolatedCelery(Celery):  # type: ignore[misc]
    """Ignores CELERY_RESULT_BACKEND and CELERY_BROKER_*, which would otherwise override the configuration."""

    backend_cls = "disabled"

    def connection_for_write(self, url: str | None = None, **options: object) -> object:
        return super().connection_for_write(self.conf["broker_url"], **options)

    connection_for_read = connection_for_write


def get_queue_name(stage: str) -> str:
    return f"struclick.{stage}"


def create_celery_app(settings: ClusterSettings) -> Celery:
    """Return an app that no CELERY_* variable affects: those belong to other programs in the same environment."""
    app = _IsolatedCelery("struclick", loader=_EmptyLoader, set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=settings.broker_url,
        # By default, Celery accepts any certificate.
        broker_use_ssl=settings.broker_url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            # The ledger recovers lost work. Celery's own redelivery would repeat every long task.
            "ack_emulation": False,
            "priority_steps": [0],
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "max_retries": 0,
        },
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # Affects only late acks, but warns if unset.
    )
    return app


class TaskQueues:
    def __init__(self, settings: ClusterSettings) -> None:
        self.app = create_celery_app(settings)

    def send_messages(self, messages: Iterable[TaskMessage]) -> None:
        """Send `messages`. A broker error is only logged, because the sweeper resends lost messages."""
        try:
            for stage, run, task in messages:
                self.app.send_task(
                    TASK_NAME, (run, task), task_id=_make_message_id(run, task), queue=get_queue_name(stage)
                )
        except (OperationalError, RedisError) as error:
            log.warning("sending task messages failed; the sweeper will resend them: %s", error)

    def resend_missing_messages(self, messages: list[TaskMessage], ledger: Ledger) -> None:
        """Send the `messages` that are not already in their queue, so that a backlog does not multiply."""
        for stage in {message.stage for message in messages}:
            queued_ids = {
                json.loads(text)["headers"]["id"] for text in ledger.list_queued_messages(get_queue_name(stage))
            }
            self.send_messages(
                message
                for message in messages
                if message.stage == stage and _make_message_id(message.run, message.task) not in queued_ids
            )


def _make_message_id(run: str, task: str) -> str:
    return f"{run}/{task}"
