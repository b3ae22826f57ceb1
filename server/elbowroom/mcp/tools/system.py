"""Tools about the space itself."""

import time
from typing import Any

from elbowroom.agents.callers import Caller
from elbowroom.mcp.registry import tool
from elbowroom.memory import health
from elbowroom.system import origin
from elbowroom.text import iso_time


@tool("system", "reads")
def system_health(caller: Caller) -> dict[str, Any]:
    """Check the space's file for damage, and give its figures."""
    return health.check(caller.room.space) | {
        "timestamp": iso_time(time.time()),
        "instanceId": health.instance_id(caller.peer.pid or origin.current().pid),
        "activeInstances": len(health.instances(caller.room.space)),
    }


@tool("system", "reads")
def system_instances(caller: Caller) -> dict[str, Any]:
    """The processes that are using this space, with their peers."""
    instances = health.instances(caller.room.space)
    return {
        "totalInstances": len(instances),
        "currentInstanceId": health.instance_id(caller.peer.pid or origin.current().pid),
        "instances": instances,
    }
