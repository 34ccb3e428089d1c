"""Draw the README's figure: python docs/figure.py"""

from pathlib import Path

import lmcourse as lm
from lmcourse import course, show

CONTEXT = ["tonight", "i", "ask", "every", "teacher", "to"]

if __name__ == "__main__":
    models = {
        "Kneser-Ney 5-gram": lm.NGramLM(order=5).fit(lm.load_corpus("sotu")),
        "LSTM": course.checkpoint("sotu-lstm"),
    }
    panels = [
        show.next_words(model, CONTEXT, name, count=6, upto=0.07) for name, model in models.items()
    ]
    Path(__file__).with_name("next_words.png").write_bytes(show.side_by_side(*panels).png())
