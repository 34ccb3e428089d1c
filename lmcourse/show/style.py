"""One look for the whole series, and `Picture`, which every figure function returns."""

import base64
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

# Each model has one colour throughout, and other things take theirs from the palette. They are
# mostly Okabe and Ito's and Paul Tol's, which stay distinct under common colour blindness.
MODEL_COLORS = {
    "Unigram": "#999999",
    "Add-k": "#999933",
    "Interpolated": "#661100",
    "Kneser-Ney": "#E69F00",
    "Log-linear": "#009E73",
    "Embedding": "#56B4E9",
    "Bengio": "#0072B2",
    "Elman": "#CC79A7",
    "GRU": "#7B3294",
    "LSTM": "#D55E00",
    "Mixture": "#000000",
}
INDIGO, ROSE, TEAL, SAND, WINE, CYAN = PALETTE = (
    "#332288",
    "#CC6677",
    "#44AA99",
    "#B8A545",
    "#882255",
    "#88CCEE",
)
MARKERS = "os^DvP*"  # So that colour is not the only difference between series.
INK, GREY = "#222222", "#777777"

WIDE = (8.0, 4.0)  # Inches.
_DOTS_PER_INCH = 140
_SHOWN_PER_INCH = 90
_STYLE = {
    "font.size": 13,
    "axes.titlesize": 14,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.fontsize": 12,
    "lines.linewidth": 2.4,
    "text.color": INK,
}


def colors(labels: Iterable[str]) -> list[str]:
    """A colour for each label: the model's own if the label starts with a model's name."""
    others = cycle(PALETTE)
    return [model_color(label) or next(others) for label in labels]


def model_color(label: str) -> str | None:
    """The colour of the model whose name starts `label`, if there is one."""
    return next((color for name, color in MODEL_COLORS.items() if label.startswith(name)), None)


def literal(token: object) -> str:
    """A token as matplotlib must be given it, so that `$` is not taken for mathematics."""
    return str(token).replace("$", r"\$")


@dataclass(frozen=True, repr=False)
class Picture:
    """A figure with its alt text. It shows itself in a notebook, and never touches pyplot.

    `panels` draw on one set of axes each, from left to right.
    """

    panels: tuple[Callable[[Axes], None], ...]
    alt: str
    size: tuple[float, float] = WIDE

    @cached_property
    def figure(self) -> Figure:
        """The matplotlib figure."""
        with matplotlib.style.context(["default", _STYLE]):
            figure = Figure(self.size, layout="constrained")
            for i, draw in enumerate(self.panels, start=1):
                draw(figure.add_subplot(1, len(self.panels), i))
        return figure

    def png(self) -> bytes:
        """The figure as a PNG of 256 colours, which keeps saved notebooks small."""
        full, small = io.BytesIO(), io.BytesIO()
        with matplotlib.style.context(["default", _STYLE]):
            self.figure.savefig(full, format="png", dpi=_DOTS_PER_INCH)
        image = Image.open(full).convert("RGB")
        image.quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "PNG")
        return small.getvalue()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        data = {"image/png": base64.b64encode(self.png()).decode(), "text/plain": repr(self)}
        width = round(self.size[0] * _SHOWN_PER_INCH)
        return data, {"image/png": {"alt": self.alt, "width": width}}

    def __repr__(self) -> str:
        return f"<Figure: {self.alt}>"


def side_by_side(*pictures: Picture) -> Picture:
    """Several pictures in one row."""
    panels = tuple(panel for picture in pictures for panel in picture.panels)
    height = max(picture.size[1] for picture in pictures)
    return Picture(panels, " ".join(picture.alt for picture in pictures), (10.5, height))
