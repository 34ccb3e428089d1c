"""The Brown corpus (Francis and Kucera), prepared after Bengio et al. (2003).

Case is kept and the files are taken in order. Sentences go to training until it has 800,000
words, to validation until the two have 1,000,000, and then to test. As in the paper, and unlike
every other corpus here, the vocabulary is chosen from the whole text: a word seen at most three
times in it becomes `<unk>`.
"""

import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from lmcourse.errors import CourseError
from lmcourse.text.corpus import Corpus
from lmcourse.text.vocab import Vocabulary

TRAIN_WORDS = 800_000
TRAIN_AND_VALID_WORDS = 1_000_000
RARE = 3
_FETCH = "Run: pip install nltk && python -m nltk.downloader brown"


def _texts() -> list[str]:
    """The text of each file, from ca01 to cr09."""
    try:
        import nltk
    except ImportError as error:
        raise CourseError(f"The Brown corpus comes through NLTK. {_FETCH}") from error
    try:
        root = nltk.data.find("corpora/brown/")
        files = nltk.corpus.reader.CorpusReader(root, r"c[a-r]\d\d")
        texts = [files.raw(name) for name in files.fileids()]
    except LookupError as error:
        raise CourseError(f"The Brown corpus was not found in your NLTK data. {_FETCH}") from error
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise CourseError(f"The Brown corpus in your NLTK data is damaged. {_FETCH}") from error
    if not texts:
        raise CourseError(f"{root} holds none of the Brown corpus's files. {_FETCH}")
    return texts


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
