"""The scorer's results. Each has the fields of a message in scorer.proto, which describes them."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float | None = None
    undefined: str = ""
    low: float | None = None
    high: float | None = None
    step: float = field(default=0.0, repr=False)
    deviations: tuple[float, ...] = field(default=(), repr=False, compare=False)
    threshold_spread: float = field(default=0.0, repr=False)


@dataclass(frozen=True)
class IntervalMethod:
    unit: str
    units: int
    resamples: int
    confidence: float
    fingerprint: str


@dataclass(frozen=True)
class Measured:
    """A set of metrics, by the names that results files use."""

    measurements: tuple[Measurement, ...]
    interval_method: IntervalMethod | None
    notes: tuple[str, ...]

    @property
    def metrics(self) -> dict[str, float]:
        """The value of each metric that is defined."""
        return {each.name: each.value for each in self.measurements if each.value is not None}

    @property
    def undefined(self) -> dict[str, str]:
        """The reason for each metric that is not."""
        return {each.name: each.undefined for each in self.measurements if each.value is None}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {
            each.name: (each.low, each.high)
            for each in self.measurements
            if each.low is not None and each.high is not None
        }


@dataclass(frozen=True)
class FoldResult:
    fold: int
    pairs: int
    errors: int
    threshold: float

    @property
    def accuracy(self) -> float:
        return (self.pairs - self.errors) / self.pairs


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    false_matches: int
    false_non_matches: int
    fmr: float
    fnmr: float
    target: float | None = None
    resolved: bool = True


@dataclass(frozen=True)
class ErrorCurve:
    thresholds: tuple[float, ...]
    fmr: tuple[float, ...]
    fnmr: tuple[float, ...]


@dataclass(frozen=True)
class ScoreHistogram:
    edges: tuple[float, ...]
    mated: tuple[int, ...]
    non_mated: tuple[int, ...]


@dataclass(frozen=True)
class Verification(Measured):
    mated: int
    non_mated: int
    failed_mated: int
    failed_non_mated: int
    folds: tuple[FoldResult, ...]
    equal_error: OperatingPoint
    operating_points: tuple[OperatingPoint, ...]
    roc: ErrorCurve = field(repr=False)
    histogram: ScoreHistogram = field(repr=False)


@dataclass(frozen=True)
class GroupErrors:
    name: str
    mated: int
    non_mated: int
    failed: int
    false_matches: int
    false_non_matches: int
    fmr: Measurement
    fnmr: Measurement


@dataclass(frozen=True)
class GroupVerification:
    overall: OperatingPoint
    groups: tuple[GroupErrors, ...]
    interval_method: IntervalMethod | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class MatchCurve:
    ranks: tuple[int, ...]
    rates: tuple[float, ...]


@dataclass(frozen=True)
class Identification(Measured):
    mated_probes: int
    non_mated_probes: int
    failed_probes: int
    gallery: int
    distractors: int
    operating_points: tuple[OperatingPoint, ...]
    cmc: MatchCurve = field(repr=False)


@dataclass(frozen=True)
class MeasuredModel:
    name: str
    measurement: Measurement | None
    interval_method: IntervalMethod | None


@dataclass(frozen=True)
class ModelDifference:
    first: str
    second: str
    difference: float
    low: float
    high: float
    p_value: float
    adjusted_p_value: float
    significant: bool
