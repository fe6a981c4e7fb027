"""Options and progress display that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, help="Worker processes.", show_default="one per usable core"
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers share this file system."),
]
ConfigName = Annotated[
    str,
    typer.Argument(metavar="PRESET|FILE", help="A preset, a YAML or JSON config, or a manifest."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Overrides a config key. Repeatable."),
]
Recordings = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder of SigMF, one recording, or an archive.")
]
DatasetFolder = Annotated[Path, typer.Option("--output", "-o", help="The dataset's folder.")]
Seed = Annotated[
    int | None,
    typer.Option(
        min=0, max=2**63 - 1, help="Seeds the dataset.", show_default="0, or a manifest's"
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only estimates size and time.")]


def command_group(summary: str) -> typer.Typer:
    """A command with subcommands. Its help is plain text, which needs no slow import."""
    return typer.Typer(help=summary, no_args_is_help=True, rich_markup_mode=None)


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Shows a progress bar on a terminal's stderr, and yields the function that advances it."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        disable=not console.is_terminal,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda count: bar.advance(task, count)
