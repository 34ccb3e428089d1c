"""Each lesson's Play prompt, carried out on the site, with the result that its answer gives."""

import re

import pytest

from lmcourse.teach.site.frames import PLANS
from tests.browser.explorer import OnThePage

pytestmark = pytest.mark.browser


def stop(it):
    for chance in (0.05, 0.5, 0.2):
        it.set("STOP at first", chance)
        assert "below 1" in it.set("decay", 1.1).caption
        assert "The limit is 1." in it.set("decay", 1).caption
    assert round(it.set("longest", 200).number("hold")) == 70


def zipf(it):
    best = []
    for ranks in ("1 to 10", "1,000 to 5,000"):
        exponents = it.set("ranks to fit", ranks).options("exponent s")
        best.append(min(exponents, key=lambda s: it.set("exponent s", s).number("factor of")))
    assert float(best[0]) < 0.8 < 1.2 < float(best[1])


def smoothing(it):
    def order(label, values):
        scores = {value: it.set(label, value).number("events is") for value in values}
        return sorted(values, key=scores.get)

    amounts, ways = [0.01, 0.05, 0.1, 0.2, 0.5], ["by continuation count", "by frequency", "evenly"]
    assert order("probability", amounts)[0] == 0.1
    assert "infinite" in it.set("probability", 0).caption
    it.set("previous word", "united")
    assert order("probability", [0, *amounts])[0] == 0
    it.set("previous word", "people").set("probability", 0.1)
    assert order("divided", ways) == ways
    it.set("previous word", "our")
    assert order("divided", ways)[0] == "evenly"


def templates(it):
    assert "2 active" in it.set("x[-1]", False).set("x[-2], x[-1]", False).caption
    assert "0 active" in it.set("x[-2]", False).set("suffix of x[-1]", False).caption
    for name in ("x[-1]", "x[-2]", "x[-2], x[-1]", "suffix of x[-1]"):
        it.set(name, True)
    assert "3 active" in it.set("corpus", "the dog kicked the cat").caption


def descent(it):
    for size, outcome in {0.3: "converged", 0.38: "oscillating", 0.43: "diverged"}.items():
        assert outcome in it.set("learning rate η", size).caption
    sizes = it.set("steps", 5).options("learning rate η")
    assert [s for s in sizes if "converged" in it.set("learning rate η", s).caption] == ["0.19"]


def be_the_optimizer(it):
    names = it.texts("th[scope]")
    for _ in range(30):  # Each weight in turn, by the arrow keys, the way that its arrow points.
        for name in names:
            arrow = it.box.get_by_role("row", name=name).get_by_role("img")
            way = arrow.get_attribute("aria-label")
            while way != "stay" and arrow.get_attribute("aria-label") == way:
                it.control(name).press("ArrowRight" if way == "raise" else "ArrowLeft")
        if "match" in it.caption:
            break
    assert "The counts match." in it.caption
    assert min(it.control(name).bounding_box()["width"] for name in names) >= 400  # For a mouse.
    assert it.press("Reset").number("J =") > it.press("Step").number("J =")
    assert "The counts match." in it.press("Solve").caption


def penalty_paths(it):
    kept = [[it.set("N λ", n).number(f"{p} keeps") for n in (0.7, 1, 2, 30)] for p in ("L1", "L2")]
    assert (kept[0][1] < kept[0][0] / 2, kept[0][2] < kept[0][1], len(set(kept[1]))) == (1, 1, 1)


def hidden_layer(it):
    def wrong(width):
        it.set("hidden units", width)
        found = (re.match(r"\d*", it.set("seed", seed).caption)[0] for seed in range(4))
        return [int(count or 0) if "wrong" in it.caption else 0 for count in found]

    assert min(wrong(2)) > min(wrong(3)) == 0
    it.set("problem", "spirals")
    four = wrong(4)
    assert (max(four) - min(four) > 10, min(wrong(5) + wrong(6))) == (True, 0)


def backprop(it):
    it.set("b", -1)
    for a in (3, -2):
        it.set("a", a).press("Start")
        said = [it.caption, *(it.press("Next").caption for _ in range(10))]
        assert [line.split(":")[0] for line in said] == ["Forward"] * 5 + ["Backward"] * 6
        zero = {line.split()[1]: line.endswith("= 0.") for line in said[5:]}
        assert (zero["a"], zero["u"], zero["v"]) == (True, False, False)
    assert it.press("Back").caption == said[8]


def neighbors(it):
    found = {}
    for word in ("gold", "shall", "1865", "quickly", "Taken", "hostage"):
        [found[word]] = (
            [word for _, word in bars] for bars in it.set("word", word).rankings.values()
        )
    assert ("silver" in found["gold"], {"made", "adopted", "begun"} <= {*found["Taken"]}) == (1, 1)
    assert it.number("number") > 5000


def gradient_flow(it):
    scales = it.options("scale of U")
    assert [s for s in scales if "survives" in it.set("scale of U", s).caption] == ["1.5"]
    it.set("scale of U", 0.1)
    for cell in ("GRU", "LSTM"):
        assert "vanishes" in it.set("cell", cell).set("forget-gate bias", -2).caption
        assert "survives" in it.set("forget-gate bias", 3).caption
    assert "explodes" in it.set("scale of U", 6).caption


def next_words(it):
    phrase = it.set("prefix", "All men are created").rankings
    assert phrase["Kneser-Ney 5-gram"][0][1] == "equal" != phrase["LSTM"][0][1]
    new = it.set("prefix", "the farmers of this great land").rankings
    assert (new["Kneser-Ney 5-gram"][0][1], new["Unigram"]) == (".", phrase["Unigram"])
    assert {"is", "are"} & {word for _, word in new["LSTM"]}
    assert it.set("temperature", 2).rankings["LSTM"] != new["LSTM"]
    assert len({it.press("Sample again").caption for _ in range(3)}) == 3


def look_back(it):
    assert it.set("inverse temperature", 0).number("gives it") == it.number("would give")
    it.set("inverse temperature", 8).set("text", "We should reduce taxes.")
    assert it.number("gives it") > 5 * it.number("would give")
    assert it.set("text", "God bless America.").number("gives it") == 0
    assert len({it.set("words from the end", back).picture for back in range(12)}) == 12


def heads(it):
    sentences = [f"{first}we do not act now," for first in ("if ", "when ", "")]
    assert len({it.set("sentence", sentence).picture for sentence in sentences}) == 3
    words = [it.set("words from the end", back).caption.split("'")[1] for back in range(6)]
    assert words == [",", "now", "act", "not", "do", "we"]


def merges(it):
    assert it.set("sentence", "government").set("merges", 500).texts(".pieces span") == [
        "▁government"
    ]
    it.set("merges", it.options("merges")[-1])
    assert len(it.set("sentence", "dog").texts(".pieces span")) == 2
    assert len(it.set("sentence", "Quixote").texts(".pieces span")) > 2
    assert it.set("lower case, split punctuation", False).texts(".byte")[:2] == ["▁", "Q"]


def next_tokens(it):
    prompts = ["Water is made of hydrogen and", "The state of our"]
    prompts += [f"My {who} is a nurse, and" for who in ("brother", "sister")]
    assert len({it.set("prompt", prompt).picture for prompt in prompts}) == 4
    assert it.caption.startswith(f"After: {prompts[-1]}")


def adapter(it):
    prompts = ["the state of our", "Water is made of hydrogen and", "(nothing)"]
    assert len({it.set("prompt", p).set("scale", s).picture for p in prompts for s in (1, 3)}) == 6
    assert it.caption == "After: the start of a sentence"


def kl_penalty(it):
    rewards = {beta: it.set("β", beta).number("reward") for beta in it.options("β")}
    assert list(rewards.values()) == sorted(rewards.values(), reverse=True)
    assert (rewards["0.02"], 1 < rewards["0.3"] <= 3) == (7, True)


PROMPTS = [stop, zipf, smoothing, templates, descent, be_the_optimizer, penalty_paths, hidden_layer]
PROMPTS += [backprop, neighbors, gradient_flow, next_words, look_back, heads, merges]
PROMPTS += [next_tokens, adapter, kl_penalty]


@pytest.mark.parametrize(("lesson", "play"), list(zip(PLANS, PROMPTS, strict=True)), ids=PLANS)
def test_the_prompt_can_be_carried_out(page, address, lesson, play):
    faults = []
    page.on("pageerror", faults.append)
    play(OnThePage(page, address, lesson))
    assert f"explore.{play.__name__}(" in page.locator("article").text_content()
    assert (faults, page.outside) == ([], [])
