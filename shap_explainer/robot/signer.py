"""Signs a run's seals, and saves how far it came in `state_dir`, for the next run to refer to."""

from collections.abc import Callable

from ..bags.seal_chain import Chain, RunProgress, signed_bytes
from ..errors import InputError
from ..formats.definitions import SEAL, record_header
from ..formats.messages import SealBody, SealFields
from .diagnostics import Level
from .key import RobotKey
from .link import Link
from .state import StateFile, StateFolder

_FILE = StateFile("run.jsonl")
_MOST_LINES = 1000


class Signer:
    """It belongs to the writing thread. Trouble with the key or the folder never stops a record."""

    def __init__(self, link: Link, robot: str, run_id: str, folder: StateFolder | None) -> None:
        self._link, self._robot, self._run_id, self._folder = link, robot, run_id, folder
        saved = folder.read(_FILE).data if folder else []
        self._previous = RunProgress(**saved[-1]) if saved else RunProgress()
        self._noted, self._lines = RunProgress(), 0
        self.public_key = self._key_trouble = self._note_trouble = ""

    @property
    def trouble(self) -> tuple[Level, str] | None:
        if self._key_trouble:
            return Level.ERROR, self._key_trouble
        return (Level.WARN, self._note_trouble) if self._note_trouble else None

    def start(self) -> Chain | None:
        try:
            key = self._key()
        except ImportError as error:
            fix = "run rosdep install, or pip install cryptography"
            self._key_trouble = f"not sealing: {error}; {fix}"
            return None
        self.public_key = key.public
        return Chain(self._robot, self._run_id, self._previous, self._signing(key))

    def note(self, progress: RunProgress, sync: bool) -> None:
        """Save the progress. Call it after the bag's sync, so it claims only what the bag holds."""
        if not self._folder or progress == self._noted or not (progress.seals or progress.sequence):
            return
        lines, self._lines = self._lines, 0  # a failed write may leave half a line
        try:
            if 0 < lines < _MOST_LINES:
                self._folder.append(_FILE, [progress._asdict()], sync)
            else:
                self._folder.replace(_FILE, [progress._asdict()])
        except OSError as error:
            self._note_trouble = f"the next run will not be able to name this one: {error}"
        else:
            self._noted, self._lines, self._note_trouble = progress, lines % _MOST_LINES + 1, ""

    def _key(self) -> RobotKey:
        try:
            if self._folder:
                return RobotKey.kept_in(self._folder)
        except (OSError, InputError) as error:
            self._key_trouble = f"sealing with a temporary key, which no one trusts: {error}"
        return RobotKey.temporary()

    def _signing(self, key: RobotKey) -> Callable[[SealBody], bytes]:
        def signed(body: SealBody) -> bytes:
            header = record_header(self._link.now())
            seal: SealFields = {**body, "header": header, "key": key.public, "signature": ""}
            seal["signature"] = key.sign(signed_bytes(seal))
            return self._link.encode(SEAL, seal)

        return signed
