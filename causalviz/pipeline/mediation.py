"""The total and direct effects under one set of weights, and the indirect one between them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causalviz.checks.subject import Subject
from causalviz.data.grid import rug
from causalviz.estimands import PD, Effect, Population
from causalviz.estimators.estimate import Estimate
from causalviz.identify.dispatch import attempt
from causalviz.nuisance.learner import one_thread
from causalviz.pipeline.answers import Answer, Pairs, pair_contrasts
from causalviz.pipeline.comparing import model_answer
from causalviz.pipeline.job import Job
from causalviz.pipeline.labelling import answer_of, beside_the_model, explanation_of
from causalviz.pipeline.stages import estimand_of, grid_of, identify, pose, settle
from causalviz.results.condition import Condition
from causalviz.results.effect_curve import EffectCurve
from causalviz.results.explanation import Explanation
from causalviz.results.grid import Grid


def split_effect(job: Job, feature: str) -> dict[str, Explanation]:
    """Explain the three effects."""
    with one_thread():
        subjects = _in_one_population(job, feature)
        answers = [answer_of(job, subject) for subject in subjects]
        total, direct = (explanation_of(job, *pair) for pair in zip(subjects, answers, strict=True))
        grids = total.judged.grid, grid_of(job, PD, feature, job.option("grid", feature))
        results, parts = [total, direct, _indirect(total, direct)], _parts(answers, *grids)
        results = [part.into(job, result) for part, result in zip(parts, results, strict=True)]
        if job.compares:
            models = [model_answer(s.verdict, a) for s, a in zip(subjects, answers, strict=True)]
            results = [
                beside_the_model(job, result, model.into(job, result), data.answer, model.answer)
                for result, data, model in zip(results, parts, _parts(models, *grids), strict=True)
            ]
    return dict(zip(map(str, Effect), results, strict=True))


def _in_one_population(job: Job, feature: str) -> list[Subject]:
    """Settle both questions, and if either can only be answered locally, ask both so."""
    verdicts = [identify(job, feature, effect) for effect in ("total", "direct")]
    total, direct = (settle(job, v, pose(job, estimand_of(v))) for v in verdicts)
    if total.problem.estimand.method.design or not (
        total.problem.is_local or direct.problem.is_local
    ):
        return [total, direct]
    verdict, problem, wanted = total.verdict, total.problem, direct.verdict.adjust_for
    if problem.grid.discrete and verdict.identified and wanted:
        # Overlap weights follow from the adjustment set, and the direct effect's suits both.
        shared = attempt(verdict.question, PD.adjusted, wanted)
        if not shared.failures:
            kept = [c for c in verdict.conditions if c.name != "back-door"]
            verdict = replace(verdict, adjust_for=wanted, conditions=(*shared.conditions, *kept))
            problem = problem.asking(adjust_for=wanted)
    pairs = (verdict, problem), (direct.verdict, direct.problem)
    return [settle(job, *pair, Population.LOCAL) for pair in pairs]


def _indirect(total: Explanation, direct: Explanation) -> Explanation:
    """Give the indirect effect every condition of the other two."""
    return replace(
        direct,
        estimand=replace(direct.estimand, effect=Effect.INDIRECT, not_held=()),
        verdict=direct.verdict if total.verdict.identified else total.verdict,
        conditions=tuple(dict.fromkeys([*total.conditions, *direct.conditions])),
        graph_remedies=direct.graph_remedies if total.verdict.identified else total.graph_remedies,
    )


@dataclass(frozen=True, eq=False)
class _Part:
    """One effect on the total effect's grids: where it is judged, and where it is shown."""

    answer: Answer
    grid: Grid
    shown: Estimate
    pairs: Pairs

    def __sub__(self, other: _Part) -> _Part:
        own, less = self.answer, other.answer
        # The parts of a large table keep no residuals, so the total effect's misfit stands in.
        answer = Answer(
            own.problem, own.estimate - less.estimate, own.supported & less.supported, own.misfit
        )
        # A total effect is the same both ways round, so it has every pair that the direct one has.
        pairs = {
            step: (self.pairs[step][0] - estimate, self.pairs[step][1] and supported)
            for step, (estimate, supported) in other.pairs.items()
            if step in self.pairs
        }
        return _Part(answer, self.grid, self.shown - other.shown, pairs)

    def into(self, job: Job, result: Explanation) -> Explanation:
        """Subtract the curve's value at an anchor, on whose support every value then rests."""
        problem, grid, judged = self.answer.problem, self.grid, self.answer.curve
        anchor = grid.reference
        if not grid.discrete:
            anchor = int(
                np.abs(grid.points - job.table.quantiles(grid.feature, np.r_[0.5])).argmin()
            )
        matrix, supported = np.eye(len(grid)), judged.covers(grid.values)
        matrix[:, anchor] -= 1
        band = self.shown.combine(matrix).band(problem.sample.clusters)
        detail = None
        if judged.supported.sum() < 2:
            detail = "the total and direct effects share no supported range"
        elif not supported[anchor]:
            detail = f"the curves start from a value of {grid.feature} which is unsupported"
        if detail and result.causal:
            failure = Condition.fails(
                "overlap", f"no overlap: {detail}", "choose a supported reference= or grid="
            )
            result = replace(
                result, conditions=(*(c for c in result.conditions if c.name != "overlap"), failure)
            )
        return replace(
            result,
            curve=EffectCurve(grid, band, supported & supported[anchor], anchored=True),
            judged=judged,
            shares=problem.shares,
            counts=problem.counts,
            rug=rug(job.table, grid),
            pairs=pair_contrasts(problem, self.pairs),
        )


def _parts(answers: list[Answer], judged: Grid, shown: Grid) -> list[_Part]:
    total, direct = answers

    def read(grid: Grid) -> Estimate:
        return direct.on(replace(direct.problem.grid, report=grid))

    first = _Part(total, shown, total.on(shown), total.pairs())
    if not direct.problem.estimand.caused and not direct.problem.estimand.method.holds_mediators:
        return [first, first, first - first]  # With no mediator they are one estimate.
    moved = Answer(total.problem, read(judged), direct.curve.covers(judged.values), direct.misfit)
    second = _Part(moved, shown, read(shown), direct.pairs())
    return [first, second, first - second]
