"""The texts that stand for a missing value."""

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
MARKERS = frozenset({"", "na", "n/a", "<na>", "null", "nan", "?", "\\n", *_SPREADSHEET_ERRORS})

# Among words these may be answers; among numbers or dates they cannot be.
MEASUREMENT_MARKERS = MARKERS | {"none", "nat", "n.a.", "."}
