"""Reads a classifier's predictions from CSV."""

import re
from pathlib import Path
from typing import NamedTuple

from csrd.errors import InputError
from csrd.tables import open_csv

_HEADINGS = {
    "label": ("label", "true", "y_true", "target"),
    "predicted": ("predicted", "prediction", "pred", "y_pred"),
    "snr_db": ("snr_db", "snr"),
}


class Prediction(NamedTuple):
    """One item's true and predicted class."""

    label: str
    predicted: str
    snr_db: float | None = None


def read_predictions(path: Path) -> list[Prediction]:
    """The rows of a table with the columns `label`, `predicted` and, if known, `snr_db`."""
    rows = []
    with open_csv(path) as (headings, lines):
        label, predicted, snr = (
            next((headings.index(name) for name in names if name in headings), None)
            for names in _HEADINGS.values()
        )
        if label is None or predicted is None:
            raise ValueError("the first line must name the columns label, predicted and snr_db")
        for cells in lines:
            snr_db = None if snr is None else _number(cells[snr])
            rows.append(Prediction(_name(cells[label]), _name(cells[predicted]), snr_db))
    if not rows:
        raise InputError(f"{path} has no predictions")
    if all(row.label.isdigit() != row.predicted.isdigit() for row in rows):
        raise InputError(f"{path} has names in one column and numbers in the other; use one kind")
    return rows


def _bare(cell: str) -> str:
    """Without the wrapper that a PyTorch scalar is printed in."""
    return re.sub(r"^tensor\(([^,]*)(,.*)?\)$", r"\1", cell)


def _name(cell: str) -> str:
    if not (name := _bare(cell)):
        raise ValueError("a class is missing")
    # NumPy and pandas write the index 3 as 3.0 or 3.000e+00.
    if re.fullmatch(r"\d+\.\d*(e\+0\d)?", name) and float(name).is_integer():
        return str(int(float(name)))
    return name


def _number(cell: str) -> float | None:
    text = _bare(cell).replace(",", ".")
    try:
        return None if text.lower() in ("", "na", "none", "null") else float(text)
    except ValueError:
        raise ValueError(f"the SNR {cell!r} is not a number") from None
