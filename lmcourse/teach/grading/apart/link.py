"""Calls in both directions over a pair of pipes. Each end says how its values are written."""

from abc import ABC, abstractmethod
from typing import IO, Any

from lmcourse.teach.grading.apart.handles import OPERATIONS, Handle, abilities, handle_class
from lmcourse.teach.grading.apart.values import error_class

_LONGEST = 2**28  # Bytes in a message.


class LinkError(KeyboardInterrupt):
    """The other end has gone, or talks nonsense. As an interrupt, it ends a whole test."""


class Link(ABC):
    """A message is a request, its result or its error. While one waits, the other end may ask."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], given: dict[str, Any]) -> None:
        self.reader, self.writer = reader, writer
        self.given = given  # The classes of the given cells, which both ends have.
        self.lent: dict[int, Any] = {}
        self.handles: dict[int, Handle] = {}

    @abstractmethod
    def dumps(self, kind: str, body: Any) -> bytes:
        """A message for the other end."""

    @abstractmethod
    def loads(self, message: bytes) -> tuple[str, Any]:
        """A message from it."""

    def allows(self, operator: str) -> bool:
        """Whether a handle may take plain data as this operator's other side."""
        return True

    def lend(self, thing: Any) -> tuple[int, list[str], list[str]]:
        """What the other end needs, to make a handle."""
        self.lent[id(thing)] = thing
        ancestry = [f"{kind.__module__}:{kind.__qualname__}" for kind in type(thing).__mro__]
        return id(thing), ancestry, abilities(type(thing))

    def handle(self, number: int, ancestry: list[str], able: list[str]) -> Handle:
        """One object always gets the same handle."""
        handle = handle_class(*able)(self, number, list(map(str, ancestry)))
        return self.handles.setdefault(number, handle)

    def error(self, names: list[str], words: str) -> Exception:
        """One that was raised at the other end, from the names of its class and its ancestors."""
        given = self.given.get(names[0])
        kind = given if isinstance(given, type) and issubclass(given, Exception) else None
        return kind.__new__(kind, words) if kind else error_class(*names)(words)

    def ask(self, operation: str, /, *args: Any, **options: Any) -> Any:
        """Have the other end do one of `OPERATIONS`."""
        self.write(self.dumps("ask", (operation, args, options)))
        while True:
            kind, body = self.read()
            if kind == "result":
                return body
            if kind == "error":
                raise body
            self.serve(body)

    def serve(self, request: Any) -> None:
        """Answer one request."""
        try:
            operation, args, options = request
            message = self.dumps("result", OPERATIONS[operation](*args, **options))
        except LinkError:
            raise
        except BaseException as error:
            names = [kind.__name__ for kind in type(error).__mro__]
            message = self.dumps("error", (names, str(error)[:1000]))
        self.write(message)

    def write(self, message: bytes) -> None:
        """With its length before it."""
        try:
            self.writer.write(len(message).to_bytes(8) + message)
            self.writer.flush()
        except (OSError, ValueError) as error:
            raise LinkError from error

    def read(self) -> tuple[str, Any]:
        """Wait for a message."""
        try:
            if (length := int.from_bytes(self.reader.read(8))) > _LONGEST:
                raise ValueError(length)
            return self.loads(self.reader.read(length))
        except Exception as error:
            raise LinkError from error
