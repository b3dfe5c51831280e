"""What routes take from a request, and the files that pass through them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote

import anyio
from fastapi import Depends, Query, Request, Response
from fastapi import Path as InPath
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from wetread.room.reports.details import parse_filter
from wetread.room.reports.reports import LONGEST_NAME
from wetread.room.room import Room
from wetread.room.store.worklist import Filter, Position

_LONGEST_READER, _MOST_FIELDS = 60, 100
Id = Annotated[int, InPath(ge=0, lt=1 << 53)]
Count = Annotated[int, Field(ge=0, lt=1 << 53)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NAME)]
Typed = dict[Name, Name | bool | float | None]
"""Features as people type them."""


class Body(BaseModel):
    """A misspelled field is refused, never passed over."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, given: object) -> object:
        """Else each of a million wrong fields gets an error of its own, which fills the memory."""
        if isinstance(given, dict) and len(given) > _MOST_FIELDS:
            raise ValueError("too many fields")
        return given


async def _room(request: Request) -> Room:
    return request.app.state.room  # type: ignore[no-any-return]


async def reader_of(request: Request, reader: Name = "") -> str:
    """Whom acknowledgements, reviews and readings are put down to. It is no login."""
    named = reader or unquote(request.cookies.get("wetread_reader", ""))
    return " ".join(named.split())[:_LONGEST_READER]


async def _viewer(request: Request, reader: Name = "") -> str:
    """Whose readings lift the blinding.

    A browser may be shared, so its reader counts only for the case that they asked to be shown.
    """
    is_shown = request.cookies.get("wetread_shown", "none") == request.path_params.get("id")
    return await reader_of(request, reader) if reader or is_shown else ""


async def _filter(
    search: Annotated[str, Query(max_length=500)] = "",
    priority: Literal["", "critical", "urgent", "unranked", "routine", "normal", "other"] = "",
    kind: Literal["", "report", "case"] = "",
    finding: Name = "",
    detail: Annotated[list[Name] | None, Query(max_length=20)] = None,
    show: Literal["open", "acknowledged", "all"] = "open",
    after: Annotated[str, Query(pattern=r"^(0|[0-9]_-?[0-9]{1,18})$")] = "0",
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Filter:
    details = tuple(parse_filter(each) for each in detail or () if each)
    position = None if after == "0" else Position(*map(int, after.split("_")))
    return Filter(search, priority, kind, finding, show, position, limit, details)


TheRoom = Annotated[Room, Depends(_room)]
ReaderName = Annotated[str, Depends(reader_of)]
Viewer = Annotated[str, Depends(_viewer)]
Wanted = Annotated[Filter, Depends(_filter)]


@asynccontextmanager
async def uploaded(request: Request, room: Room, name: str) -> AsyncIterator[Path]:
    """The request's body as a file of that name. It goes straight to the room's disk."""
    with room.scratch() as scratch:
        async with await anyio.open_file(scratch / name, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        yield scratch / name


def download(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


def moment(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds // 1_000_000, UTC).astimezone()
