# One input of a model.

string name  # As requests spell it.
string unit  # May be empty.
float64 min  # The lowest trusted value, in `unit`. Minus infinity when there is no bound.
float64 max  # The highest trusted value, in `unit`. Infinity when there is no bound.
