# One input of a model.

string name  # As requests spell it.
string unit  # May be empty.
float64 min  # The lowest trusted value, in `unit`. Declared or derived. Minus infinity for none.
float64 max  # The highest trusted value, in `unit`. Declared or derived. Infinity for none.
