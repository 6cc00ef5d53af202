import json
from typing import NamedTuple

import pytest

from hwres.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def facts(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `hwres WORDS...` in an empty folder. A string is split at spaces, and a path is not."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        words = [word for part in parts for word in (part.split() if isinstance(part, str) else [str(part)])]
        return Result(main(words), *capsys.readouterr())

    return run
