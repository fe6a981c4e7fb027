"""`csrd heatmap`."""

import typer

from csrd.cli.heatmap_views import Folder, baseline, export, show
from csrd.cli.options import (
    ConfigName,
    DatasetFolder,
    DryRun,
    Jobs,
    Scheduler,
    Seed,
    Settings,
    command_group,
    progress,
)
from csrd.errors import InputError
from csrd.heatmap import require_mesh_libraries

app = command_group("Simulate and annotate RF heatmaps, with lidar and camera.")


@app.command()
def generate(
    config: ConfigName,
    output: DatasetFolder,
    seed: Seed = None,
    jobs: Jobs = None,
    settings: Settings = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
) -> None:
    """Simulate captures: paper, demo, activities or sleep. Running it again resumes."""
    require_mesh_libraries()
    from csrd.heatmap.simulation.run import Run

    run = Run(config, output, settings or [], seed)
    if dry_run or run.estimate.cpu_s > 60:
        typer.echo(f"{output}: {run.estimate}", err=not dry_run)
    if dry_run:
        return
    made = run.estimate.scenarios
    with progress("Simulating", made) as advance:
        for _ in run.execute(jobs, scheduler):
            advance(1)
    kept = f"; {run.total - made:,} were there already" * (made < run.total)
    print(f"{output}: wrote {made:,} captures{kept}")


@app.command()
def annotate(
    folder: Folder,
    jobs: Jobs = None,
) -> None:
    """Register a twin of each person, and label the voxels that it crosses."""
    require_mesh_libraries()
    from csrd.heatmap.annotation.annotator import annotate_all
    from csrd.heatmap.capture import find_captures

    captures, refused = find_captures(folder), False
    with progress("Annotating", len(captures)) as advance:
        for outcome in annotate_all(captures, jobs):
            failed = isinstance(outcome, InputError)
            typer.echo(f"csrd: {outcome}" if failed else outcome, err=failed)
            refused |= failed
            advance(1)
    if refused:
        raise typer.Exit(InputError.exit_status)


for command in (show, export, baseline):
    app.command()(command)
