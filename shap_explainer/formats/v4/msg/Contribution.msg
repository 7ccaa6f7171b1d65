# One feature's Shapley value, or one of the battery's steps.

string name      # The feature.
float64 value    # Its value in this mission, in `unit`.
string unit      # From the model file. May be empty.
float64 minutes  # [min] What it adds to the base. Negative when it costs battery time.
