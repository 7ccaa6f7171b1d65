# One part of a route. It takes the mission's features, except for those that it gives itself.

string name                   # For people. May be empty.
string[] names                # Features of its own, in pairs with `values`.
float64[] values
float64 distance_m            # [m]
float64 required_minutes      # [min] Driving, where no distance is known.
float64 wait_minutes          # [min] Standing, at its end.
geometry_msgs/Point[] points  # [m] A planner's path, in place of the distance and the slope.

# The node turns `points` into stretches of one slope each, and records these in their place.
float64[] stretch_m           # [m]
float64[] stretch_slopes      # [%] Negative downhill.
