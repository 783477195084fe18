"""`struclick mcp`."""

from importlib.util import find_spec

from struclick.cli.terminal import StoreOption
from struclick_shared.errors import StruclickError
lazy from struclick.mcp_server import build_server


def serve_mcp(store: StoreOption = None) -> None:
    """Serve the answers to agents, read-only, by the Model Context Protocol on standard input and output.

    Example: struclick mcp --store /srv/answers/struclick-store
    """
    if not find_spec("mcp"):
        raise StruclickError("the MCP server needs the extra `mcp`: run pip install '.[mcp]' in the checkout")
    build_server(store).run()
