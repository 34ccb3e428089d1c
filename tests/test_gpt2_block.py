"""Lesson 15's own classes are GPT-2's: the same parameters, and the same function of them."""

import math

import nbformat
import pytest
import torch

from lmcourse.course.lessons import lessons
from tests.workbook.needed import names, needed

MODULES = {  # GPT-2's name for each module of a block, and the lesson's.
    "ln_1": "norm_1",
    "attn.c_attn": "attention.qkv",
    "attn.c_proj": "attention.projection",
    "ln_2": "norm_2",
    "mlp.c_fc": "feed_forward.hidden",
    "mlp.c_proj": "feed_forward.projection",
}


@pytest.fixture(scope="module")
def transformer():
    """The class, from its cell and the cells that it rests on."""
    [lesson] = [path for path in lessons() if path.name.startswith("15_")]
    cells = nbformat.read(lesson, as_version=4).cells
    code = {i: cell.source for i, cell in enumerate(cells) if cell.cell_type == "code"}
    [place] = [i for i, source in code.items() if "Transformer" in names(source)[0]]
    found = {}
    for i in needed(cells, place):
        exec(code[i], found)
    return found["Transformer"]


def gpt2_shapes(vocab_size, max_length, d, layers):
    """The parameters in GPT-2's file. Its matrices are (inputs, outputs)."""
    block = {
        "ln_1": (d,),
        "attn.c_attn": (d, 3 * d),
        "attn.c_proj": (d, d),
        "ln_2": (d,),
        "mlp.c_fc": (d, 4 * d),
        "mlp.c_proj": (4 * d, d),
    }
    modules = {f"h.{i}.{name}": shape for i in range(layers) for name, shape in block.items()}
    shapes = {"wte.weight": (vocab_size, d), "wpe.weight": (max_length, d)}
    for name, shape in (modules | {"ln_f": (d,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return shapes


def as_the_lessons(weights, layers):
    """GPT-2's weights, under the lesson's names and in the layout of `nn.Linear`."""
    modules = {"ln_f": "norm"}
    for i in range(layers):
        modules |= {f"h.{i}.{theirs}": f"blocks.{i}.{ours}" for theirs, ours in MODULES.items()}
    state = {"E": weights["wte.weight"], "P": weights["wpe.weight"]}
    for theirs, ours in modules.items():
        weight, state[f"{ours}.bias"] = weights[f"{theirs}.weight"], weights[f"{theirs}.bias"]
        state[f"{ours}.gain" if weight.dim() == 1 else f"{ours}.weight"] = weight.t()
    return state


def plain_gpt2(weights, ids, heads, layers):
    """The logits for one text, a position and a head at a time."""

    def norm(x, name):
        x = (x - x.mean(1, keepdim=True)) / (x.var(1, correction=0, keepdim=True) + 1e-5).sqrt()
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = torch.stack(
        [weights["wte.weight"][y] + weights["wpe.weight"][t] for t, y in enumerate(ids)]
    )
    d = x.shape[1]
    for i in range(layers):
        qkv, found = linear(norm(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn"), torch.zeros_like(x)
        for t in range(len(ids)):
            for own in torch.arange(d).chunk(heads):
                q, keys, values = qkv[t, own], qkv[: t + 1, d + own], qkv[: t + 1, 2 * d + own]
                found[t, own] = (keys @ q / math.sqrt(len(own))).softmax(0) @ values
        x = x + linear(found, f"h.{i}.attn.c_proj")
        z = linear(norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc")
        z = z / 2 * (1 + torch.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z**3)))
        x = x + linear(z, f"h.{i}.mlp.c_proj")
    return norm(x, "ln_f") @ weights["wte.weight"].T


def test_at_gpt2s_sizes_it_has_one_parameter_for_each_of_gpt2s(transformer):
    with torch.device("meta"):
        model = transformer(vocab_size=50_257, max_length=1024, d=768, heads=12, layers=12)
        weights = {name: torch.empty(s) for name, s in gpt2_shapes(50_257, 1024, 768, 12).items()}
    assert sum(p.numel() for p in model.parameters()) == 124_439_808
    theirs = {name: weight.shape for name, weight in as_the_lessons(weights, 12).items()}
    assert len(theirs) == len(weights)
    assert {name: p.shape for name, p in model.named_parameters()} == theirs


@pytest.mark.parametrize(("heads", "length"), [(1, 1), (3, 5), (2, 7)])
def test_with_gpt2s_weights_it_gives_gpt2s_logits(transformer, heads, length):
    """In double precision, so that another GELU or another epsilon would show."""
    random = torch.Generator().manual_seed(0)
    weights = {
        name: 0.5 * torch.randn(shape, generator=random, dtype=torch.float64)
        for name, shape in gpt2_shapes(vocab_size=11, max_length=7, d=12, layers=2).items()
    }
    model = transformer(vocab_size=11, max_length=7, d=12, heads=heads, layers=2).double()
    model.load_state_dict(as_the_lessons(weights, layers=2))
    texts = torch.randint(11, (2, length), generator=random)
    expected = torch.stack([plain_gpt2(weights, ids, heads, layers=2) for ids in texts])
    torch.testing.assert_close(model(texts), expected, rtol=0, atol=1e-10)
