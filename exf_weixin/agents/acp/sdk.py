"""The ACP SDK, imported sparingly."""

from pydantic import BaseModel

# The SDK defines hundreds of models and we use a few. Building each on first use saves about 20 MiB.
BaseModel.model_config["defer_build"] = True
try:
    from acp import PROTOCOL_VERSION, Client, RequestError, schema
    from acp.client.connection import ClientSideConnection
finally:
    del BaseModel.model_config["defer_build"]

__all__ = ["PROTOCOL_VERSION", "Client", "ClientSideConnection", "RequestError", "schema"]
