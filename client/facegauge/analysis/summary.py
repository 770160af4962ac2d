"""An analysis in a few lines for the terminal."""

import pandas as pd

from facegauge_common.errors import some_of


def summarise(verdicts: pd.DataFrame, health: pd.DataFrame) -> str:
    if verdicts.empty:
        return "No verdicts: the results have no synthetic dataset."
    best = verdicts.iloc[0]
    if verdicts["spearman"].isna().all():
        return f"No synthetic dataset could be judged. {best['dataset']}: {best['reason']}"
    broken = health.loc[health["status"] == "near_chance", "model"].tolist()
    table = pd.DataFrame(
        {
            "rank": verdicts["rank"].astype("string").fillna("-"),
            "dataset": verdicts["dataset"],
            "verdict": verdicts["verdict"],
            "models": verdicts["models"],
            "rho": _shown(verdicts["spearman"], ".2f"),
            "real rho": _shown(verdicts["real_spearman"], ".2f"),
            "95% interval of the difference": _shown(verdicts["difference_low"], "+.3f")
            + " to "
            + _shown(verdicts["difference_high"], "+.3f"),
        }
    )
    lines = [f"Can a synthetic dataset replace the real ones? Mean Spearman rho of {best['metric']}:", ""]
    lines += [table.to_string(index=False), "", f"{best['dataset']}: {best['reason']}"]
    if broken:
        lines.append(f"Left out as near chance: {some_of(broken)}.")
    return "\n".join(lines)


def _shown(figures: "pd.Series[float]", style: str) -> "pd.Series[str]":
    return figures.map(lambda figure: "-" if pd.isna(figure) else format(figure, style))
