"""The MCP server, the same on both transports."""

import asyncio
import logging
from typing import Any, Protocol

from mcp import types
from mcp.server import Server, ServerRequestContext
from starlette.requests import Request

import elbowroom.mcp.tools  # noqa: F401  registers them, which must not be deferred
from elbowroom import __version__
from elbowroom.agents.waiting import POLL_SECONDS, Waiting
from elbowroom.client import own_command, tool_sets
from elbowroom.errors import DeclinedError, ElbowroomError
from elbowroom.hosts import recognition
from elbowroom.mcp import calls, offer
from elbowroom.mcp.connection import Connection
from elbowroom.mcp.registry import TOOLS, Tool
from elbowroom.news.told import Told
from elbowroom.text import invisible, one_line

log = logging.getLogger(__name__)


class _Ending(Exception):
    """This process is about to end, and begins no more writes."""


def chosen_tools(sets: str | None) -> dict[str, Tool]:
    names = tool_sets.chosen(sets)
    return {name: t for name, t in TOOLS.items() if t.tool_set in names or tool_sets.ALL in names}


class Delivery(Protocol):
    """What a transport must hear about a call, which it knows by its request's id."""

    def name_of(self, request: object) -> object:
        """The same for a call that is sent again, and for no other."""

    def will_write(self, request: object) -> bool:
        """False if the call must be left to another process."""

    def answered(self, request: object, told: Told) -> None: ...

    def cancelled(self, request: object) -> None: ...

    def declined(self, request: object) -> None: ...


def build(connection: Connection, sets: str | None, delivery: Delivery) -> Server[Any]:
    offered, listed = chosen_tools(sets), offer.listing(sets)

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(listed)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        opening = context.session.client_params
        client = opening.client_info.name if opening else None
        request = context.request_id

        def before_writing() -> None:
            if not delivery.will_write(request):
                raise _Ending

        def run() -> tuple[list[str], Told] | Waiting:
            tool = offered.get(params.name) or _refuse(params.name)
            call = recognition.tool_call(
                tool.name, params.arguments or {}, client, context.meta or {}
            )
            if tool.waits:
                return calls.begin_wait(connection, tool, call)
            return calls.answer(connection, tool, call, before_writing)

        try:
            answer = await asyncio.to_thread(run)
            if isinstance(answer, Waiting):
                name = delivery.name_of(request)
                answer = await _wait(offered[params.name], answer, name, context.request)
            texts, told = answer
        except asyncio.CancelledError:
            delivery.cancelled(request)
            raise
        except DeclinedError:
            delivery.declined(request)
        except _Ending:
            pass
        except ElbowroomError as error:
            return _result([f"error: {error}"], failed=True)
        except Exception as error:
            log.exception("%s failed", params.name)
            return _result(
                [f"error: Elbowroom failed inside: {one_line(repr(error))}"], failed=True
            )
        else:
            if not told.is_empty:
                await asyncio.to_thread(delivery.answered, request, told)
            return _result(texts, failed=False)
        never: asyncio.Future[types.CallToolResult] = asyncio.Future()
        return await never  # another process answers it

    return Server(
        "elbowroom",
        version=__version__,
        instructions=own_command.runnable(offer.INSTRUCTIONS),
        get_tool_input_schema=lambda name: offered[name].schema if name in offered else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _wait(
    tool: Tool, waiting: Waiting, request: object, http: Request | None
) -> tuple[list[str], Told]:
    """Over HTTP, a client that cancels or dies may only close its connection."""
    try:
        while not (answer := await asyncio.to_thread(calls.answer_if_over, tool, waiting, request)):
            await asyncio.sleep(POLL_SECONDS)
            if http and await http.is_disconnected():
                raise ElbowroomError("the wait was cancelled")
    except BaseException:
        # A cancelled task can await nothing more, and the loop must not wait for the space's lock.
        asyncio.get_running_loop().run_in_executor(None, waiting.close)
        raise
    return answer


def _refuse(name: str) -> Tool:
    if name in TOOLS:
        raise ElbowroomError(f"{name} is off; add `{TOOLS[name].tool_set}` to ELBOWROOM_TOOLS")
    raise ElbowroomError(f"there is no tool named {one_line(name, 80)}")


def _result(texts: list[str], failed: bool) -> types.CallToolResult:
    safe = (invisible.removed(text).encode(errors="replace").decode() for text in texts)
    return types.CallToolResult(content=[types.TextContent(text=t) for t in safe], is_error=failed)
