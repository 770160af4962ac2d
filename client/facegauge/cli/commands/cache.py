from typing import Annotated

import typer

from facegauge.cli import options

app = typer.Typer(
    name="cache", help="Show or shrink the cache of embeddings and results.", no_args_is_help=True
)

_DEFAULT_UNUSED_DAYS = 30


@app.command()
def info(cache: options.Cache = None) -> None:
    """Show where the cache is, and how large."""
    from facegauge.cache.folder import Cache
    from facegauge.cache.upkeep import items_in

    opened = Cache(cache)
    print(f"folder: {opened.root}")
    for label, folder in (
        ("sets of embeddings", opened.embeddings_folder),
        ("results", opened.results_folder),
    ):
        items = items_in(folder)
        print(f"{label}: {len(items):,}, {sum(item.size for item in items) / 1e6:,.1f} MB")


@app.command()
def prune(
    cache: options.Cache = None,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", min=0, help="Remove what has been unused this long.")
    ] = None,
    max_size: Annotated[
        float | None, typer.Option(metavar="GB", min=0, help="Remove the longest unused, down to this size.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Remove everything.")] = False,
) -> None:
    """Remove cached data: by default, what has been unused for 30 days."""
    from facegauge.cache import upkeep
    from facegauge.cache.folder import Cache

    if older_than is None and max_size is None:
        older_than = _DEFAULT_UNUSED_DAYS
    freed = upkeep.prune(
        Cache(cache), 0 if everything else older_than, None if max_size is None else max_size * 1e9
    )
    print(f"freed {freed / 1e6:,.1f} MB")
