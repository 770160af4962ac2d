"""The metrics that results can hold: their names in files, their labels, and which way is better."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    higher_is_better: bool
    # False for figures that describe a measurement instead of ranking models.
    ranks_models: bool = True


FAR_EXPONENTS = (2, 3, 4, 5, 6)

METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "Accuracy", True),
        Metric("accuracy_std", "Accuracy, spread over folds", False, ranks_models=False),
        Metric("eer", "EER", False),
        Metric("fmr100", "FMR100", False),
        Metric("fmr1000", "FMR1000", False),
        Metric("zerofmr", "ZeroFMR", False),
        Metric("auc", "AUC", True),
        *(Metric(f"tar@1e-{exponent}", f"TAR at FAR 1e-{exponent}", True) for exponent in FAR_EXPONENTS),
        Metric("rank1", "Rank-1", True),
        Metric("rank5", "Rank-5", True),
        Metric("rank20", "Rank-20", True),
        Metric("map", "mAP", True),
        Metric("fnir@1e-1", "FNIR at FPIR 1e-1", False),
        Metric("fnir@1e-2", "FNIR at FPIR 1e-2", False),
        Metric("fte", "Failure-to-enrol rate", False, ranks_models=False),
    )
}
