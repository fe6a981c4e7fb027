"""`csrd classes`."""

import sys


def classes() -> None:
    """List the modulation classes: by family on a terminal, one name a line when piped."""
    from csrd.waveforms.catalog import CLASSES, FAMILIES

    if not sys.stdout.isatty():
        print("\n".join(CLASSES))
        return
    from rich.console import Console
    from rich.table import Table

    table = Table("Family", "Classes", box=None)
    for family, members in FAMILIES.items():
        table.add_row(family, "  ".join(member.name for member in members))
    Console().print(table)
