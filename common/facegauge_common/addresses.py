"""HOST:PORT, as users write it."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass, replace

from facegauge_common.errors import InvalidInputError


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """A port alone is on loopback."""
        host, _, port = text.strip().rpartition(":")
        is_bracketed = host.startswith("[") and host.endswith("]")
        if not port.isdecimal() or int(port) > 65535 or "/" in host or (":" in host and not is_bracketed):
            raise InvalidInputError(f"'{text}' is not an address. Write it as HOST:PORT or PORT.")
        return cls(host.strip("[]") or "127.0.0.1", int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        """No name is looked up, because the answer could change."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    def opened_by(self, open_port: Callable[["Address"], int]) -> "Address":
        """The address in use. Port 0 takes a free one."""
        try:
            return replace(self, port=open_port(self))
        except (OSError, RuntimeError) as error:
            raise InvalidInputError(
                f"Cannot listen on {self}. Is the port in use, and is the host this machine?"
            ) from error
