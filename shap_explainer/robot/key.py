"""The robot's Ed25519 key. Its private half stays in `state_dir`."""

import os
from pathlib import Path
from urllib.parse import unquote

from ..bags.seal_chain import KEY_PREFIX
from ..errors import InputError
from .state import StateFile, StateFolder, read_lines

_FILE = StateFile("key.json")


class RobotKey:
    """Making one raises `ImportError` without `cryptography`, which is loaded only then."""

    def __init__(self, seed: bytes, public: str = "") -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = public or self._derive_public()

    @classmethod
    def temporary(cls) -> "RobotKey":
        return cls(os.urandom(32))

    @classmethod
    def kept_in(cls, folder: StateFolder) -> "RobotKey":
        """It is made on first use. One that is damaged is never replaced."""
        path = folder.path / _FILE.name
        if not os.path.lexists(path):
            seed = os.urandom(32)
            entry = {"robot": folder.robot, "public": cls(seed).public, "private": seed.hex()}
            folder.create_secret(_FILE, [entry])
        if not (saved := folder.read(_FILE).data):
            raise InputError(
                f"the key {path} is damaged or may not be read; restore it, "
                "or delete it to get a new one"
            )
        return cls(bytes.fromhex(saved[0]["private"]), saved[0]["public"])

    def sign(self, statement: bytes) -> str:
        return self._private.sign(statement).hex()

    def _derive_public(self) -> str:
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        raw = self._private.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
        return KEY_PREFIX + raw.hex()


def robots_in(state_dir: Path) -> list[str]:
    """The names of the robots that have a key there."""
    robots = []
    for path in sorted(state_dir.glob(f"*/{_FILE.name}")):
        saved = read_lines(path.parent, _FILE).data
        robots.append(saved[0]["robot"] if saved else unquote(path.parent.name))
    return robots
