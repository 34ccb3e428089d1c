"""The Brown corpus (Francis and Kucera), prepared after Bengio et al. (2003).

Case is kept and the files are taken in order. Sentences go to training until it has 800,000
words, to validation until the two have 1,000,000, and then to test. As in the paper, and unlike
every other corpus here, the vocabulary is chosen from the whole text: a word seen at most three
times in it becomes `<unk>`.
"""

import os
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from lmcourse.errors import CourseError
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Vocabulary

TRAIN_WORDS = 800_000
TRAIN_AND_VALID_WORDS = 1_000_000
RARE = 3
_FETCH = "Run: pip install nltk && python -m nltk.downloader brown"


def _data_folders() -> list[Path]:
    """Where NLTK keeps its data, in the order in which it looks."""
    named = [Path(folder) for folder in os.environ.get("NLTK_DATA", "").split(os.pathsep) if folder]
    homes = [Path.home(), *(Path(sys.prefix, part) for part in ("", "share", "lib"))]
    homes += [Path(os.environ["APPDATA"])] if "APPDATA" in os.environ else []
    homes += map(Path, ("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"))
    return named + [home / "nltk_data" for home in homes]


def _texts() -> list[str]:
    """The text of each file, from ca01 to cr09, out of a folder or its zip."""
    for folder in _data_folders():
        plain, packed = folder / "corpora" / "brown", folder / "corpora" / "brown.zip"
        if not (plain.is_dir() or packed.is_file()):
            continue
        try:
            root = plain if plain.is_dir() else zipfile.Path(packed, "brown/")
            names = sorted(f.name for f in root.iterdir() if re.fullmatch(r"c[a-r]\d\d", f.name))
            if names:
                return [(root / name).read_text(encoding="utf-8") for name in names]
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise CourseError(f"The Brown corpus in {folder} is damaged. {_FETCH}") from error
    raise CourseError(f"The Brown corpus was not found in your NLTK data. {_FETCH}")


def _sentences() -> Iterator[list[str]]:
    """Each line is a sentence of word/tag pairs."""
    for line in chain.from_iterable(text.splitlines() for text in _texts()):
        if pairs := line.split():
            yield [sys.intern(pair.rsplit("/", 1)[0]) for pair in pairs]


def load_brown() -> Corpus:
    """The corpus, from the user's NLTK data."""
    parts: tuple[list[list[str]], ...] = ([], [], [])
    counts: Counter[str] = Counter()
    seen = 0
    for sentence in _sentences():
        parts[(seen >= TRAIN_WORDS) + (seen >= TRAIN_AND_VALID_WORDS)].append(sentence)
        counts.update(sentence)
        seen += len(sentence)
    train, valid, test = parts
    # Ids follow training frequency, as everywhere else; only membership looks at the whole text.
    ranked = chain(Vocabulary.from_sentences(train), sorted(counts))
    vocab = Vocabulary(word for word in ranked if counts[word] > RARE)
    note = (
        f"As in Bengio et al. (2003), the vocabulary is the words seen more than {RARE} times "
        "in the whole corpus, validation and test text included."
    )
    return Corpus(train, valid, test, vocab, name="brown", notes=(note,))
