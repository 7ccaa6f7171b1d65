"""Writes format_3_edges.mcap with the code of release 0.3.0. The missions are synthetic.

Copy it to test/golden in a checkout of f0e0d35, and run it there with PYTHONPATH=.
"""

from format_3_cases import NAN, Run, edited, leg, model, save

from shap_explainer.formats.v3 import Cause, Wear


def small_margins():
    """A wear message that has learnt no margin adds none."""
    for margin in (0.0, 0.125):
        run = Run(model(margin=margin), Wear(0.5))
        yield [*run.start, *run.ask(8)]


def forgeries():
    run = Run(model())
    explained = run.ask(legs=[leg(8)])[1]
    for field in ("battery", "legs", "needed_minutes", "charge_at_end"):
        yield [edited(run.ask(x=NAN)[1], **{field: getattr(explained, field)})]
    yield run.ask(-1, refusal=Cause.BAD_DISTANCE)
    yield [edited(*Run(wear=Wear(2.0)).start, health=1.005)]


save("edges", small_margins(), forgeries())
