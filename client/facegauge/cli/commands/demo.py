from typing import Annotated

import typer

from facegauge.cli import options
from facegauge.cli.commands.run import SOME_CELLS_FAILED

app = typer.Typer()


@app.command()
def demo(
    out: options.Out,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the drawn people.")] = 0,
    cache: options.Cache = None,
) -> None:
    """Run two studies that need no download: the published one, and one on faces that facegauge draws."""
    import facegauge
    from facegauge.demo.material import write_material

    typer.echo("Drawing faces and fitting small models...", err=True)
    study = write_material(out, seed)
    typer.echo("Running the study on the drawn faces...", err=True)
    drawn = facegauge.run_study(study, out=out / "drawn", cache=cache)
    typer.echo("Analysing the benchmark paper's published results...", err=True)
    facegauge.analyze(published=True, out=out / "published")
    print(f"The published study, 24 real models on 19 datasets:  {out / 'published' / 'report.html'}")
    print(f"A demonstration on drawn faces and toy models:       {out / 'drawn' / 'report.html'}")
    print(f"Its models, faces and study file are in {out}, ready for `facegauge serve` and `facegauge run`.")
    if drawn.failed_cells:
        raise typer.Exit(SOME_CELLS_FAILED)
