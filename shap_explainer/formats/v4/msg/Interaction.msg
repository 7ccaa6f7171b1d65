# The Shapley interaction index of two features. It is already inside their contributions.

string first     # The one that comes first in the model file.
string second    # The other one.
float64 minutes  # [min] What the two do together beyond what each does alone.
