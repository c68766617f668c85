"""Colours that readers with any common colour blindness can tell apart."""

import numpy as np

INK = "#1f2933"
MUTED = "#5c6773"
RULE = "#c5ccd3"
GRID = "#e8ebee"
PAPER = "#ffffff"

# Okabe and Ito's palette, with a grey for their black.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
_DISTINCT = (BLUE, ORANGE, GREEN, PINK, SKY, RED, "#e3d430", "#7d8791")

# Darker means higher, so the order survives in grey too.
RAMP = ("#f3dc7b", "#9ccf8f", "#43ada8", "#247ab0", "#27408b")


def mixed(first: str, second: str, share: float) -> str:
    """The colour that lies `share` of the way from the first to the second."""
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(low + (high - low) * share) for low, high in pairs).hex()


def tint(colour: str, strength: float) -> str:
    return mixed(PAPER, colour, strength)


def ramp(position: float) -> str:
    """The colour of a number, from 0 (lowest) to 1 (highest)."""
    at = min(max(position, 0.0), 1.0) * (len(RAMP) - 1)
    below = min(int(at), len(RAMP) - 2)
    return mixed(RAMP[below], RAMP[below + 1], at - below)


def class_colours(shares: np.ndarray) -> list[str]:
    """A colour for each class. Past eight, the rarer classes get darker and paler copies."""
    if len(shares) <= len(_DISTINCT):
        return list(_DISTINCT[: len(shares)])
    shades = [
        *_DISTINCT,
        *(mixed(colour, "#000000", 0.45) for colour in _DISTINCT),
        *(tint(colour, 0.45) for colour in _DISTINCT),
    ]
    ranks = np.argsort(np.argsort(-shares, kind="stable"))
    return [shades[rank % len(shades)] for rank in ranks]
