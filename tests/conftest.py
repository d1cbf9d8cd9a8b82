import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of real rows (`data/` and `formats/`) that DOMGEN_TEST_FILES names."""
    folder = Path(os.environ.get("DOMGEN_TEST_FILES", ROOT.parent / "shared"))
    if not (folder / "formats").is_dir():
        pytest.skip("needs real rows: set DOMGEN_TEST_FILES to a folder with data/ and formats/")
    return folder.resolve()
