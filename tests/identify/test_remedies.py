import pytest

import causalviz as cv
from tests.identify.worlds import Study, World, random_question


def follow(remedy):
    changed = remedy.question
    options = {name: getattr(changed, name) for name in ("inputs", "outcome", "effect", "by")}
    method = changed.method.name if changed.method else "auto"
    return cv.analyze(changed.graph, changed.feature, method=method, **options)


@pytest.mark.parametrize("request_", [{}, {"effect": "direct"}, {"method": "pd"}], ids=str)
def test_following_a_remedy_gives_the_true_effect(request_):
    followed = 0
    for seed in range(200):
        graph, question = random_question(seed, by=seed % 4 == 0)
        verdict = cv.analyze(graph, **question, **request_)
        assert bool(verdict.remedies) != verdict.identified, seed
        assert len(verdict.remedies) <= 5
        for after in map(follow, verdict.remedies):
            assert after.identified
            world = World(after.graph, seed, noise_levels=3)
            study = Study(world, after.feature, after.inputs, after.outcome, after.by)
            if after.method == "instrument":
                continue
            front_door = after.method == "front_door"
            estimate = (
                study.front_door(after)
                if front_door
                else study.estimate(after.method, after.adjust_for)
            )
            assert estimate == pytest.approx(study.truth(after.effect), abs=1e-9), seed
            followed += 1
    assert followed > 40


@pytest.mark.parametrize(
    ("text", "question", "remedies"),
    [
        ("x <- u -> y; u [latent]", {}, ["measure u and adjust for it"]),
        # One of a chain is enough, and an unmeasured node that does no harm is left alone.
        ("x <- u <- v -> y <- w; u [l] v [l] w [l]", {}, ["measure v and adjust for it"]),
        ("x <-> y", {}, ["measure the common cause of x and y and adjust for it"]),
        (
            "c -> x -> y; c -> y",
            {"inputs": ["x"], "method": "pd"},
            ['use method="adjusted_pd"', "add c to the model's inputs"],
        ),
        (
            "x <-> k <-> y; x -> y; p -> y",
            {"method": "pd"},
            ['use method="adjusted_pd"', "drop k from the model's inputs"],
        ),
        (
            "x -> m -> y",
            {"inputs": ["x"], "effect": "direct"},
            ["add m to the model's inputs", 'ask for the total effect instead (effect="total")'],
        ),
        (
            "x -> m -> y; u -> {m y}; u [latent]",
            {"effect": "direct"},
            ["measure u and add it to the model's inputs"],
        ),
        ("x -> y -> s; s [selected]", {}, ["use a sample that is not selected on s"]),
        ("x -> y -> g", {"inputs": ["x"], "by": "g"}, ["do not group by g"]),
        (
            "y -> x",
            {},
            [
                "collect data in which x is randomised",
                "ask about the model's prediction instead of y",
            ],
        ),
    ],
)
def test_what_is_offered(text, question, remedies):
    offered = cv.analyze(text, "x", outcome="y", **question).remedies
    assert list(offered[: len(remedies)]) == remedies


def test_half_a_cure_is_not_offered():
    [remedy] = cv.analyze("{u v} -> {x y}; u [latent]; v [latent]", "x", outcome="y").remedies
    assert remedy == "measure u and v and adjust for them"


def test_remedies_wait_until_they_are_asked_for():
    verdict = cv.analyze("x <-> y", "x", outcome="y")
    assert "remedies" not in vars(verdict)
    assert verdict.remedies is verdict.remedies
