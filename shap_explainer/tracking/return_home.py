"""The leg that `return_home` adds to a request."""

import numpy as np

from ..codes import Cause, RejectionError
from ..errors import InputError
from ..rules.legs import HOME, Leg, Route, route_of
from ..rules.verdict import Need
from ..ways.way import cheapest
from .course import Course
from .plan import Job, Plan
from .state import Tracking
from .way_legs import leg_of


def leg_home_after(state: Tracking, job: Job) -> Leg | None:
    """None for a job that the rules reject. One that has no driving ends where the robot is."""
    explainer, way = state.explainer, state.atlas.way_home
    try:
        plan = Plan(explainer, job)
    except InputError:
        route = route_of(explainer.info.rules, job.names, job.values, Need(), job.legs)
        if not isinstance(route, Route):
            return None
        if np.sum(route.need) > 1e-3:
            text = "the route is too large to find its way home; plan it in parts"
            raise RejectionError(Cause.PAST_LIMIT, text) from None
        inputs = [float(column[-1]) for column in route.inputs]
    else:
        course, inputs = (
            Course(plan, 0.0, state.atlas, state.pose_frame),
            plan.homeward_inputs(plan.length),
        )
        way = cheapest(course.back(0.0, plan.length) + way, course.way_home(plan.length))
    return leg_of(HOME, explainer.info, way, state.conditions(inputs))
