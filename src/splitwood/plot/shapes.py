"""What a tree picture is made of. Lengths are in points, and y runs down the page."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from splitwood.export.colours import INK


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str = "none"
    radius: float = 0.0
    thickness: float = 1.0


class Font(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False


class Words(NamedTuple):
    """One line of text; y is its baseline."""

    x: float
    y: float
    text: str
    font: Font
    anchor: Literal["start", "middle", "end"] = "middle"


@dataclass
class Drawing:
    """Boxes under words. x is counted from the drawing's middle, and y from its top."""

    width: float = 0.0
    height: float = 0.0
    boxes: list[Box] = field(default_factory=list)
    words: list[Words] = field(default_factory=list)

    def add_below(self, other: "Drawing", gap: float = 0.0) -> None:
        top = self.height + gap
        self.boxes += [box._replace(y=box.y + top) for box in other.boxes]
        self.words += [words._replace(y=words.y + top) for words in other.words]
        self.width, self.height = max(self.width, other.width), top + other.height
