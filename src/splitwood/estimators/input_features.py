"""The `input_features` that scikit-learn passes to a transformer's `get_feature_names_out`."""

from typing import Any

from splitwood.table.schema import Schema


def input_names(schema: Schema, input_features: Any) -> list[str]:
    """scikit-learn's own checks look for the first words of these messages."""
    names = schema.names if input_features is None else list(input_features)
    if len(names) != len(schema.columns):
        raise ValueError(
            f"input_features should have length equal to the {len(schema.columns)} columns at fit, "
            f"not {len(names)}."
        )
    if schema.named and names != schema.names:
        raise ValueError("input_features is not equal to feature_names_in_.")
    return names
