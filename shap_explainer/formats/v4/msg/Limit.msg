# One side of a model's trusted region: the sum of each weight times its feature is at most `max`.

string[] names         # The features in the sum.
float64[] weights      # One for each of `names`.
float64 max
string[] when_names    # The limit holds only for missions where each of these features...
float64[] when_values  # ...has this value, which for a category is its code.
