"""Where a threshold goes between two neighbouring values."""

import numpy as np

from splitwood.compiled import signed, subroutine

POWERS_OF_TEN = 10.0 ** np.arange(23)  # those that a float holds exactly
POWERS_OF_TEN.flags.writeable = False


@subroutine
def threshold_between(low: float, high: float, fraction: float) -> float:
    """A value t with low <= t < high, `fraction` of the way up. +inf where `high` stands for missing."""
    if np.isnan(high):
        return np.inf
    threshold = low * (1 - fraction) + high * fraction
    if not low <= threshold < high:
        return low
    # At 15 digits the midpoint of 0.1 and 0.2 is the float that 0.15 reads as, so printed rules are exact.
    places = 14 - np.floor(np.log10(max(abs(low), abs(high))))
    if 0 <= places < len(POWERS_OF_TEN):
        scale = POWERS_OF_TEN[signed(places)]
        tidy = np.rint(threshold * scale) / scale + 0.0
        if abs(tidy - threshold) < (high - low) * 2.0**-10 and low <= tidy < high:
            return tidy
    return threshold
