"""The base class of stored and returned records."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Validators are built on first use, so that a command builds only those of the models that it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)
