"""`csrd heatmap show`, `export` and `baseline`."""


def show() -> None:
    """Draw a heatmap."""


def export() -> None:
    """Export heatmaps."""


def baseline() -> None:
    """Score the baselines."""
