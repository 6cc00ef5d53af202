"""A transport to a far end whose time passes only when it is spoken to."""

from abc import ABC, abstractmethod


class Lockstep(ABC):
    """A model or a simulator has said all it will once `answer` returns, so a time-out takes no time."""

    _arrived = b""

    @abstractmethod
    def answer(self, data: bytes) -> bytes: ...

    @abstractmethod
    def close(self) -> None: ...

    def send(self, data: bytes) -> None:
        self._arrived += self.answer(data)

    def receive(self, seconds: float) -> bytes:
        arrived, self._arrived = self._arrived, b""
        return arrived

    def patience(self, size: int) -> float:
        return 60.0
