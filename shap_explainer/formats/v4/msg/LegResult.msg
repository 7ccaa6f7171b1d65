# What one leg of a route takes. base_minutes plus its contributions is its predicted_minutes.

string name                   # From the request.
float64 minutes               # [min] Driving and waiting.
float64 predicted_minutes     # [min] How long a full, new battery would last if it only drove this leg.
float64 charge_used           # The share of this robot's battery that it takes, with its wait.
float64 charge_after          # Below 0 when the battery has run out. NaN when the charge is unknown.
Contribution[] contributions  # Largest effect first, with the values that were planned.
float64 distance_m            # [m] From the request, or the sum of its stretches.
float64 required_minutes      # [min] From the request.
float64 wait_minutes          # [min] From the request.
float64[] stretch_m           # [m] Its path as it was understood. Empty if it has one slope.
float64[] stretch_slopes      # [%]
