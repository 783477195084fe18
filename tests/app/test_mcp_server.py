import asyncio
import sys

import pytest
from mcp import Client, StdioServerParameters

import struclick
from struclick.cli.mcp import serve_mcp
from struclick.mcp_server import build_server
from struclick_shared.storage.store import Store
from tests.support.published import publish_example_topics


@pytest.fixture
def store(tmp_path):
    return publish_example_topics(Store(tmp_path / "store"))


def call_tool(store, tool, **arguments):
    async def call_in_process():
        async with Client(build_server(store)) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(call_in_process())


def test_command_serves_read_only_tools_and_follows_corrections(store):
    async def run_session():
        arguments = ["-m", "struclick", "mcp", "--store", store.location]
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert tools == dict.fromkeys(["ask", "complete", "topics", "entity"], True)
            result = (await client.call_tool("ask", {"query": "songs by adele"})).structured_content
            assert result["answer"] == struclick.ask("Adele songs", store=store).model_dump()
            struclick.block("Adele", item="Hello", store=store)
            result = (await client.call_tool("ask", {"query": "adele songs", "limit": 1})).structured_content
            assert ([item["name"] for item in result["answer"]["items"]], result["item_count"]) == (["Skyfall"], 2)

    asyncio.run(run_session())


def test_miss_has_a_reason_and_is_not_an_error(store):
    result = call_tool(store, "ask", query="Adele coupons")
    assert (result.is_error, result.structured_content["miss"]["reason"]) == (False, "unknown_intent")


def test_completions_and_topics(store):
    assert call_tool(store, "complete", prefix="ade", limit=1).structured_content["result"][0]["entity"] == "Adele"
    topics = {topic["topic"]: topic["items"] for topic in call_tool(store, "topics").structured_content["result"]}
    assert (len(topics), topics["musician:albums"]) == (5, 2)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        pytest.param({"name": "adele adkins"}, [("Adele", {"songs", "albums", "tour dates"})], id="alias"),
        pytest.param({"name": "p98"}, [("Psycho (1998 film)", {"cast"})], id="id"),
        pytest.param({"name": "Fargo"}, [("Fargo", {"cast"})] * 2, id="two-categories"),
        pytest.param({"name": "1", "category": "Series"}, [("Lost", {"cast"})], id="id-in-a-category"),
        pytest.param({"name": "Silent Sam"}, [], id="no-answer"),
        pytest.param({"name": "Adema"}, [], id="blocked"),
    ],
)
def test_entity_lookup(store, arguments, expected):
    struclick.block("Adema", store=store)
    records = call_tool(store, "entity", **arguments).structured_content["result"]
    assert [(record["entity"], set(record["intents"])) for record in records] == expected


def test_long_query_is_a_tool_error(store):
    result = call_tool(store, "ask", query="a" * 501)
    assert result.is_error
    assert "500" in result.content[0].text


def test_missing_extra_and_empty_store_are_reported(tmp_path, monkeypatch):
    with pytest.raises(struclick.StruclickError, match="no answers are published"):
        serve_mcp(str(tmp_path))
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(struclick.StruclickError, match="needs the extra `mcp`"):
        serve_mcp(str(tmp_path))
