"""The cluster's settings, read from STRUCLICK_* environment variables."""

from urllib.parse import parse_qs, urlsplit

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from struclick_shared.errors import StruclickError

_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class ClusterSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STRUCLICK_", env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    broker_url: str = Field(default="redis://localhost:6379/0", repr=False)
    lease_seconds: float = Field(default=60, ge=1, le=86400)
    """The time after a worker's last renewal at which its task is reassigned."""
    task_seconds: float = Field(default=6 * 3600, gt=0)
    """The time limit of one attempt at a task."""
    stop_seconds: float = Field(default=20, ge=0)
    """The grace period after a stop signal, after which a worker releases its task."""

    @classmethod
    def read(cls, broker: str | None = None) -> ClusterSettings:
        try:
            return cls(broker_url=broker) if broker else cls()
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ")
            raise StruclickError(f"STRUCLICK_{str(first['loc'][0]).upper()}: {reason}") from None

    @field_validator("broker_url")
    @classmethod
    def _validate_redis_url(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            if url.startswith(("redis://", "rediss://")) and parts.hostname and parts.port != 0:
                int(parts.path.strip("/") or 0)
                return url
        except ValueError:
            pass  # Its message may quote part of the password.
        raise ValueError("expected redis://[:PASSWORD@]HOST[:PORT][/DB] or rediss://, with the password URL-encoded")

    @field_validator("broker_url")
    @classmethod
    def _validate_url_options(cls, url: str) -> str:
        """Reject other options, which Celery and the ledger's client interpret differently."""
        if parse_qs(urlsplit(url).query).keys() - (_TLS_OPTIONS if url.startswith("rediss:") else ()):
            raise ValueError(f"the only options are those of rediss://: {', '.join(_TLS_OPTIONS)}")
        return url

    @property
    def broker_address(self) -> str:
        """The broker's host and port, without credentials."""
        return urlsplit(self.broker_url).netloc.rpartition("@")[2]

    @property
    def tick_seconds(self) -> float:
        """The interval at which a worker renews its lease and sweeps."""
        return min(1.0, self.lease_seconds / 8)
