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


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests, and the programs that they start, out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOMGEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
