"""Tools are plain typed functions. Their signatures give the schema and check the arguments."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from elbowroom import limits
from elbowroom.agents.waiting import Waiting
from elbowroom.errors import ElbowroomError
from elbowroom.mcp import json_text
from elbowroom.text import one_line

Effect = Literal["reads", "adds", "removes"]
Function = TypeVar("Function", bound=Callable[..., Any])

Name = Annotated[str, Field(max_length=limits.NAME_CHARS)]
Paths = Annotated[list[str], Field(max_length=limits.PATHS_PER_CALL)]

WHERE = "project_path"
_WHO = ("agent_id", "agentId")
# Limits are in the error for breaking one. In a listing they only cost tokens.
_ADVERTISED = ("type", "enum", "items", "anyOf", "description", "default")
_FROM_TEXT = {"array": json_text.as_list, "object": json_text.as_object}


@dataclass
class Tool:
    function: Callable[..., Any]
    tool_set: str
    effect: Effect
    caller_arguments: tuple[str, ...]  # its documented names for who calls, and from where

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def waits(self) -> bool:
        return self.function.__annotations__.get("return") is Waiting

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[1:]

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default)
            for p in self._parameters
        }
        for name in (*self.caller_arguments, WHERE, *_WHO):
            fields.setdefault(name, ((str if name == WHERE else Name) | None, None))
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return create_model(self.name, __config__=config, **fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        full = self._model.model_json_schema()
        listed = [*(p.name for p in self._parameters), *self.caller_arguments]
        properties = {name: _compact(full["properties"][name]) for name in listed}
        required = {"required": full["required"]} if "required" in full else {}
        return {"type": "object", "properties": properties, **required}

    @cached_property
    def listed_schema(self) -> dict[str, Any]:
        """What a model reads in every context. Keyword-only arguments are too rare to list."""
        usual = [p.name for p in self._parameters if p.kind != p.KEYWORD_ONLY]
        own = {
            name: {k: v for k, v in self.schema["properties"][name].items() if v not in (False, "")}
            for name in usual
        }
        return self.schema | {"properties": own}

    def parse(self, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], str | None, str | None]:
        """The function's own arguments, and where and who the caller says it is."""
        nullable = {p.name for p in self._parameters if p.annotation is Any}
        read = {name: self._from_text(name, value) for name, value in arguments.items()}
        given = {k: value for k, value in read.items() if value is not None or k in nullable}
        try:
            values = dict(self._model.model_validate(given))
        except ValidationError as error:
            raise ElbowroomError(self._explain(error)) from None
        own = {p.name: values.pop(p.name) for p in self._parameters}
        where = values.pop(WHERE, None)
        return own, where, next(filter(None, values.values()), None)

    def _from_text(self, name: str, value: object) -> object:
        reader = _FROM_TEXT.get(self.schema["properties"].get(name, {}).get("type"))
        return reader(name, value) if reader and isinstance(value, str) else value

    def _explain(self, error: ValidationError) -> str:
        first = error.errors()[0]
        name = one_line(".".join(map(str, first["loc"])), 80)
        if first["type"] == "extra_forbidden":
            allowed = ", ".join(self.schema["properties"]) or "none"
            return f"{self.name} has no argument `{name}`; it takes: {allowed}"
        if first["type"] == "missing":
            choices = self.schema["properties"].get(name, {}).get("enum")
            return f"`{name}` is required" + (f": {', '.join(choices)}" if choices else "")
        return f"`{name}`: {one_line(first['msg'])}"


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        schema = {key: value for key, value in schema.items() if key != "anyOf"} | choices[0]
    if "items" in schema:
        schema = schema | {"items": _compact(schema["items"])}
    return {key: v for key, v in schema.items() if key in _ADVERTISED and v is not None}


TOOLS: dict[str, Tool] = {}


def tool(tool_set: str, effect: Effect, *caller_arguments: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        TOOLS[function.__name__] = Tool(function, tool_set, effect, caller_arguments)
        return function

    return register
