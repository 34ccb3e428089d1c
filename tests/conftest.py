import os
import pickle
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

import lmcourse as lm
from lmcourse.cli import main
from lmcourse.files import write_atomically
from tests.serving import URL

collect_ignore = ["teach/grading/format1"]  # It holds data.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def one_thread_to_a_worker():
    """A benchmark sets torch's threads, which would then compete with the other workers."""
    yield
    if "PYTEST_XDIST_WORKER" in os.environ and "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


@pytest.fixture(scope="session")
def toy():
    return lm.load_corpus("toy")


@pytest.fixture(scope="session")
def sotu():
    return lm.load_corpus("sotu")


@pytest.fixture(scope="session")
def sotu_full(tmp_path_factory):
    """It takes ten seconds to cut into words, so the workers share one copy."""
    folder = tmp_path_factory.getbasetemp()
    kept = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "sotu-full.pickle"
    if not kept.exists():
        write_atomically(kept, pickle.dumps(lm.load_corpus("sotu-full")))
    return pickle.loads(kept.read_bytes())


@pytest.fixture(scope="session")
def small(sotu):
    """Real text that trains in a second, with enough words for two bands of the softmax."""
    return lm.Corpus.from_sentences(
        sotu.train[:150], sotu.valid[:30], sotu.test[:10], vocab_size=600
    )


@pytest.fixture(scope="session")
def brown_text():
    """A made-up file in the Brown corpus's format."""
    return (
        "\n\n\tThe/at dog/nn ran/vbd 1/2/cd mile/nn ./.\n\n" + "\tthe/at cat/nn sat/vbd ./.\n" * 5
    )


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """It takes minutes to build, so the workers share one."""
    pytest.importorskip("myst_nb", reason="the site needs the 'site' extra")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "site"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "index.html").exists():
            assert main(["site", "--out", str(folder), "--url", f"{URL}/"]) == 0
    return folder
