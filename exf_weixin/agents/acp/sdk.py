"""The ACP SDK, imported sparingly."""

from pydantic import BaseModel

# The SDK defines hundreds of models and we use a few. Building each on first use saves about 20 MiB, which keeps
# the daemon under 80 MiB. The SDK has no switch for that, so pydantic's default is changed for this import.
BaseModel.model_config["defer_build"] = True
try:
    from acp import PROTOCOL_VERSION, Client, RequestError, schema
    from acp.client.connection import ClientSideConnection
finally:
    del BaseModel.model_config["defer_build"]

# Those that every first turn needs are built now, in the importing thread. Later they would hold up every lane.
for _call in ("Initialize", "NewSession", "Prompt"):
    getattr(schema, f"{_call}Request").model_rebuild()
    getattr(schema, f"{_call}Response").model_rebuild()
schema.SessionNotification.model_rebuild()

__all__ = ["PROTOCOL_VERSION", "Client", "ClientSideConnection", "RequestError", "schema"]
