import json
from pathlib import Path
from typing import Annotated

import typer

from facegauge.cli import options
from facegauge_common.conventions import Convention

app = typer.Typer()


@app.command()
def metrics(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="SCORES.csv",
            help="Columns: label and score; optionally fold, failed, identity_a, identity_b and group.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with a key for each metric.")] = False,
    convention: Annotated[
        Convention, typer.Option(case_sensitive=False, help="How each fold's threshold is chosen.")
    ] = Convention.EXACT,
    far: Annotated[
        list[float] | None, typer.Option(metavar="RATE", help="Report TAR at this FAR too. May be repeated.")
    ] = None,
    test_fold: Annotated[
        int | None,
        typer.Option(metavar="N", help="Fit the threshold on the other folds, and measure this one."),
    ] = None,
    group_fmr: Annotated[
        float, typer.Option(metavar="RATE", help="The FMR that sets the threshold which all groups share.")
    ] = 0.01,
    resamples: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="For the intervals; 0 for none. Default: 1,000, for up to 100,000 pairs."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="For the resamples.")] = 0,
    scorer: options.ScorerAddress = None,
) -> None:
    """Accuracy, EER and the other error rates of a table of similarity scores."""
    import numpy as np

    from facegauge import connect
    from facegauge.scoring import summary
    from facegauge.scoring.api import verification_metrics
    from facegauge.scoring.score_table import read_scores
    from facegauge.scoring.verification import group_error_rates

    table = read_scores(path)
    # Only the published tools' conventions take folds from the order of the rows.
    if table.folds is not None or convention is Convention.EXACT:
        table = table.sorted()
    result = verification_metrics(
        table.mated,
        table.scores,
        table.folds,
        convention=convention,
        fars=far or (),
        failed=table.failed,
        identities=table.identities,
        test_fold=test_fold,
        resamples=resamples,
        seed=seed,
        scorer=scorer,
    )
    groups = None
    if test_fold is not None:
        table = table.only(np.flatnonzero(table.folds == test_fold))
    if table.groups is not None:
        groups = group_error_rates(
            connect.scorer(scorer),
            table.scores,
            table.mated,
            table.groups,
            failed=table.failed,
            identities=table.identities,
            fmr=group_fmr,
            resamples=resamples,
            seed=seed,
        )
    if as_json:
        print(json.dumps(summary.as_json(result, convention, groups), indent=2))
    else:
        print(summary.as_text(result, convention, groups))
