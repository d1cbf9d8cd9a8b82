"""Run the guides' commands, and show each line above what it printed."""

import io
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from domgen.app.cli import execute


@dataclass
class Transcript:
    line: str
    printed: str

    def _repr_markdown_(self) -> str:
        return f"```bash\n{self.line}\n```\n\n```text\n{self.printed.rstrip()}\n```"


class Terminal:
    """Runs `domgen` command lines in a temporary folder. An unexpected status is an error."""

    def __init__(self) -> None:
        self._temporary = TemporaryDirectory()
        self.folder = Path(self._temporary.name)

    def __call__(self, line: str, *, fails: bool = False) -> Transcript:
        screen = io.StringIO()
        with chdir(self.folder), redirect_stdout(screen), redirect_stderr(screen):
            status = execute(shlex.split(line)[1:])
        if bool(status) != fails:
            raise RuntimeError(f"`{line}` ended with status {status}: {screen.getvalue()}")
        return Transcript(line, screen.getvalue())
