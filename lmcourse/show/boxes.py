"""Boxes joined by arrows, of which every diagram is made."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from lmcourse.show.style import GREY, INK, Picture

GIVEN, LEARNED, COMPUTED, RESULT, BARE = "#F0F0F0", "#D5EDE8", "#DEDBEE", "#F5DDE1", "none"


class Box(NamedTuple):
    """Text in a rounded box, centred on (x, y). The units are inches."""

    x: float
    y: float
    text: str
    fill: str = COMPUTED


class Arrow(NamedTuple):
    """An arrow between two boxes, given by their keys. `bend` curves it to one side."""

    start: object
    end: object
    text: str = ""
    bend: float = 0.0
    color: str = GREY


def diagram(
    boxes: Mapping[object, Box],
    arrows: Iterable[Arrow],
    *,
    alt: str,
    margin: tuple[float, float] = (0.9, 0.45),
    font_size: float = 13,
) -> Picture:
    """Draw the boxes and arrows, with `margin` inches beyond the outermost centres."""
    links = list(arrows)
    xs, ys = [box.x for box in boxes.values()], [box.y for box in boxes.values()]
    xlim = min(xs) - margin[0], max(xs) + margin[0]
    ylim = min(ys) - margin[1], max(ys) + margin[1]

    def draw(ax: Axes) -> None:
        ax.set(xlim=xlim, ylim=ylim)
        ax.set_axis_off()
        frames = {}
        for key, (x, y, text, fill) in boxes.items():
            edge = BARE if fill == BARE else GREY
            frame = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": edge}
            label = ax.text(x, y, text, ha="center", va="center", size=font_size, bbox=frame)
            label.set_in_layout(False)
            frames[key] = label.get_bbox_patch()
        for start, end, text, bend, color in links:
            a, b = boxes[start], boxes[end]
            arrow = FancyArrowPatch(
                a[:2],
                b[:2],
                patchA=frames[start],
                patchB=frames[end],
                arrowstyle="-|>",
                mutation_scale=15,
                connectionstyle=f"arc3,rad={bend}",
                color=color,
                linewidth=1.5,
                zorder=4,  # After the boxes, whose outlines it needs.
            )
            arrow.set_in_layout(False)
            ax.add_patch(arrow)
            if text:
                x = (a.x + b.x + bend * (b.y - a.y)) / 2
                y = (a.y + b.y - bend * (b.x - a.x)) / 2
                backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
                ink = INK if color == GREY else color
                place: dict[str, Any] = {
                    "ha": "center",
                    "va": "center",
                    "size": font_size - 1,
                    "zorder": 5,
                }
                ax.text(x, y, text, color=ink, bbox=backing, **place)

    return Picture((draw,), alt, (xlim[1] - xlim[0], ylim[1] - ylim[0]))
