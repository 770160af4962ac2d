"""What the checks of one audit share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from facegauge.audit.measuring import Measurer
from facegauge.audit.people import people_of
from facegauge.audit.tables import Findings
from facegauge.embedding.faces import Faces
from facegauge.study.runner import Runner
from facegauge_analyzer.identities import FEWEST_IDENTITIES
from facegauge_common.analyzer_api import Analyzer
from facegauge_common.errors import FacegaugeError

TOO_FEW = f"A threshold needs at least {FEWEST_IDENTITIES} identities in a set."


class Audit:
    def __init__(self, runner: Runner, analyzer: Analyzer) -> None:
        self.runner, self.measurer, self.findings = runner, Measurer(runner, analyzer), Findings()
        self.people = cache(people_of)

    @contextmanager
    def checking(self, faces: Faces, checks: str) -> Iterator[None]:
        """No error of the audit's costs the run its results."""
        try:
            yield
        except FacegaugeError as error:
            self.findings.skip(faces.name, checks, str(error))
            self.runner.plan.ledger.warn([f"The audit is incomplete. {error}"])
