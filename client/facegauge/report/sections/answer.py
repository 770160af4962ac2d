"""The answer in plain words, and what limits it."""

import math
from collections.abc import Iterator

from facegauge.report.cells import decimal, span
from facegauge.report.content import Block, Paragraph, Point, Points, SideBySide
from facegauge.report.outputs import Outputs
from facegauge.report.rows import distinct, where
from facegauge.report.sections.verdicts import interval_figure
from facegauge.report.wording import counted, in_sentence, listed, verb

_MOST_NAMED = 3


def blocks(outputs: Outputs) -> Iterator[Block]:
    if not outputs.scores:
        yield Paragraph("There are no scores. The warnings below say what failed.", "lead")
    elif outputs.verdicts and outputs.real:
        yield Paragraph(_verdict_sentences(outputs), "lead")
        yield Paragraph(_best_model(outputs))
    else:
        yield Paragraph(_best_model(outputs), "lead")
    beside: list[Block] = [*interval_figure(outputs)]
    if limits := [*_limits_of_verdicts(outputs), *_limits_of_scores(outputs)]:
        beside.append(Points("What limits this answer", limits))
    yield SideBySide(beside)


def _verdict_sentences(outputs: Outputs) -> str:
    good, open_, bad = (
        distinct(where(outputs.verdicts, verdict=verdict), "dataset")
        for verdict in ("substitute", "inconclusive", "unsuitable")
    )
    real = verb(outputs.real, "the real benchmark", "the real benchmarks")
    ranking = f"for ranking models by {in_sentence(outputs.metric)}"
    if not good and not bad and all(math.isnan(row.difference_low) for row in outputs.verdicts):
        return f"This study has too little evidence to say whether {listed(open_)} can stand in for {real}."
    if good:
        sentences = [f"{listed(good)} can stand in for {real} {ranking}."]
    elif open_:
        sentences = [f"No synthetic dataset is shown to stand in for {real} {ranking}."]
    else:
        sentences = [f"No synthetic dataset here can stand in for {real} {ranking}."]
    ranked = [row.dataset for row in outputs.verdicts if row.dataset in open_ and not math.isnan(row.rank)]
    if len(ranked) > _MOST_NAMED:
        sentences.append(f"The evidence is inconclusive for {len(open_)} sets, led by {listed(ranked[:2])}.")
    elif open_:
        sentences.append(f"The evidence is inconclusive for {listed(open_)}.")
    if len(bad) > _MOST_NAMED:
        sentences.append(f"{len(bad)} sets are unsuitable.")
    elif bad:
        sentences.append(f"{listed(bad)} {verb(bad, 'is', 'are')} unsuitable.")
    return " ".join(sentences)


def _best_model(outputs: Outputs) -> str:
    metric, best = outputs.metric, outputs.models[0]
    sets, mean = outputs.headline_sets(metric), outputs.mean(best, metric)
    if math.isnan(mean):
        return f"No model has {in_sentence(metric)} on every dataset, so none is named the best."
    figure = in_sentence(metric) if len(sets) == 1 else f"mean {in_sentence(metric)}"
    place, value = f"on {listed(sets, 7)}", f"{decimal(100 * mean)}%"
    if len(sets) == 1:
        score = outputs.column(metric, sets[0])[best]
        if interval := span(100 * score.low, 100 * score.high):
            value += f" (95% interval {interval})"
    complete = [model for model in outputs.models if not math.isnan(outputs.mean(model, metric))]
    if len(complete) == 1:
        sentences = [f"The {figure} of {best} {place} is {value}."]
    else:
        top = [model for model in complete if math.isclose(outputs.mean(model, metric), mean)]
        sentences = [f"{listed(top)} {verb(top, 'has', 'share')} the best {figure} {place}: {value}."]
        sentences += _how_clear(outputs, best, sets)
    if lacking := [model for model in outputs.models if model not in complete]:
        sentences.append(
            f"{listed(lacking)} {verb(lacking, 'lacks', 'lack')} some of these scores and cannot be compared."
        )
    return " ".join(sentences)


def _how_clear(outputs: Outputs, best: str, sets: list[str]) -> list[str]:
    tests = [outputs.tests.get((outputs.metric, name), {}) for name in sets]
    tested = {
        model: [each[best, model] for each in tests]
        for model in outputs.models
        if all((best, model) in each for each in tests)
    }
    if level := [model for model, rows in tested.items() if not any(row.significant for row in rows)]:
        return [
            f"Paired tests cannot tell {best} from {listed(level, 3)} "
            f"{verb(sets, 'there', 'on any of them')}."
        ]
    leads = all(outputs.ranking(outputs.metric, name)[0] == best for name in sets)
    if tested and leads and all(row.significant for rows in tested.values() for row in rows):
        return [f"Paired tests confirm its lead {verb(sets, 'there', 'on each of them')}."]
    return []


def _limits_of_verdicts(outputs: Outputs) -> Iterator[Point]:
    if not outputs.verdicts:
        return
    if not outputs.real:
        yield Point("No real dataset.", "Without one, the synthetic sets cannot be judged.", "doubtful")
        return
    first = outputs.verdicts[0]
    if math.isnan(first.difference_low):
        yield Point("Too little evidence for a test.", f"{first.dataset}: {first.reason}", "doubtful")
        return
    text = "The verdicts hold for models like these."
    if open_ := [row for row in outputs.verdicts if not math.isnan(row.models_needed)]:
        text += f" Settling {open_[0].dataset} would take about {open_[0].models_needed:,.0f} models."
    families = "1 family" if first.families == 1 else f"{first.families:.0f} families"
    yield Point(f"The evidence is {first.models:.0f} models in {families}.", text, "doubtful")
    yield Point(
        f"The real benchmarks agree with each other at {decimal(first.real_spearman)}.",
        f"That mean Spearman correlation is the bar. The best candidate, {first.dataset}, agrees with them "
        f"at {decimal(first.spearman)}.",
    )
    if absent := [name for name in outputs.real if not outputs.column(outputs.metric, name)]:
        yield Point(
            f"{listed(absent)} {verb(absent, 'has', 'have')} no {in_sentence(outputs.metric)}.",
            f"The verdicts above leave {verb(absent, 'it', 'them')} out.",
        )
    for name in distinct(where(outputs.verdicts, verdict="substitute"), "dataset"):
        rows = where(outputs.verdict_details, panel="healthy", dataset=name)
        if others := [in_sentence(row.metric) for row in rows if row.verdict != "substitute"]:
            yield Point(
                f"{name} is not shown to be a substitute on every metric.",
                f"It does not pass on {listed(others)}.",
                "doubtful",
            )


def _limits_of_scores(outputs: Outputs) -> Iterator[Point]:
    record = outputs.record
    if failed := record.failed_cells:
        cells = listed([f"{cell.model} on {cell.dataset}" for cell in failed], 3)
        yield Point(f"{counted(len(failed), 'cell')} failed.", f"No figure here includes {cells}.", "bad")
    if broken := outputs.near_chance:
        yield Point(
            f"{counted(len(broken), 'model')} {verb(broken, 'scores', 'score')} near chance.",
            f"{listed(broken)} may be loaded wrongly."
            + " Such models distort correlations, so the verdicts leave them out." * bool(outputs.verdicts),
            "bad",
        )
    if homes := outputs.homes:
        first = sum(row.home_rank == 1 for row in homes)
        yield Point(
            f"{counted(len(homes), 'score')} {verb(homes, 'comes', 'come')} from a model's own training set.",
            f"That can flatter it: in {first} of {len(homes)}, the model ranks first there.",
            "doubtful",
        )
    if lost := [
        f"{len(each.failed_to_enrol):,} in {each.name}" for each in record.datasets if each.failed_to_enrol
    ]:
        yield Point(
            "No face was found in some images.",
            f"{listed(lost)}. Their pairs count as errors in accuracy, and are outside FMR and FNMR.",
            "doubtful",
        )
    if unusual := [each.name for each in record.datasets if not each.comparable]:
        yield Point(
            f"Results on {listed(unusual)} are not comparable with published figures.",
            "The notes under Methods say why.",
            "doubtful",
        )
    if borrowed := where(outputs.results, source="published"):
        share = "The scores" if len(borrowed) == len(outputs.results) else "Some scores"
        yield Point(
            f"{share} were not measured here.", "They are the benchmark paper's, credited under Methods."
        )
    if record.warnings:
        yield Point(f"The study gave {counted(len(record.warnings), 'warning')}.", "See the next section.")
