"""A tree picture as SVG, whose text can be searched and selected."""

from html import escape
from itertools import groupby

from splitwood.export.colours import INK, PAPER
from splitwood.plot.scene import Scene
from splitwood.plot.shapes import Box, Drawing, Words

FONTS = "Inter,'Segoe UI','Helvetica Neue',Arial,'Liberation Sans',sans-serif"
_PIXELS_PER_POINT = 4 / 3


def scene_svg(scene: Scene) -> str:
    width, height = _n(scene.width), _n(scene.height)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="Decision tree" width="{scene.width * _PIXELS_PER_POINT:.0f}" '
        f'height="{scene.height * _PIXELS_PER_POINT:.0f}" font-family="{FONTS}" fill="{INK}" '
        'text-anchor="middle" style="max-width:100%;height:auto">',
        f'<rect width="{width}" height="{height}" fill="{PAPER}"/>',
    ]
    for edge, points in scene.curves():
        route = "M{} L{} C{} {} {} L{}".format(*(f"{_n(x)},{_n(y)}" for x, y in points))
        parts.append(
            f'<path d="{route}" fill="none" stroke="{edge.colour}" stroke-width="{_n(edge.thickness)}"/>'
        )
    parts += [
        f'<g transform="translate({_n(x)},{_n(y)})">{drawing_svg(drawing)}</g>'
        for x, y, drawing in scene.drawings()
        if drawing.height
    ]
    return "\n".join([*parts, "</svg>"])


def drawing_svg(drawing: Drawing) -> str:
    parts: list[str] = []
    for is_plain, boxes in groupby(drawing.boxes, lambda box: not box.radius and box.outline == "none"):
        if not is_plain:
            parts += map(_rect, boxes)
            continue
        routes: dict[str, str] = {}  # a chart's bars take one path for each colour
        for x, y, width, height, fill, *_ in boxes:
            routes[fill] = routes.get(fill, "") + f"M{_n(x)} {_n(y)}h{_n(width)}v{_n(height)}h-{_n(width)}z"
        parts += [f'<path fill="{fill}" d="{route}"/>' for fill, route in routes.items()]
    return "".join([*parts, *map(_text, drawing.words)])


def _rect(box: Box) -> str:
    stroke = f' stroke="{box.outline}" stroke-width="{_n(box.thickness)}"' * (box.outline != "none")
    return (
        f'<rect x="{_n(box.x)}" y="{_n(box.y)}" width="{_n(box.width)}" height="{_n(box.height)}" '
        f'rx="{_n(box.radius)}" fill="{box.fill}"{stroke}/>'
    )


def _text(words: Words) -> str:
    size, colour, bold = words.font
    options = (
        f' x="{_n(words.x)}"' * bool(words.x)
        + f' fill="{colour}"' * (colour != INK)
        + ' font-weight="600"' * bold
        + f' text-anchor="{words.anchor}"' * (words.anchor != "middle")
    )
    return f'<text y="{_n(words.y)}" font-size="{_n(size)}"{options}>{escape(words.text, quote=False)}</text>'


def _n(length: float) -> str:
    return f"{length:.1f}".removesuffix(".0")
