# One change that alone makes the verdict ENOUGH: the nearest, rounded to the safe side.

string name    # A feature, or "charge".
float64 value  # Its new value, in `unit`. A charge is 0 to 1.
string unit    # From the model file. May be empty.
string text    # The same for people, such as "carry at most 4.7 kg".
int8 bound     # On a route, every leg's value is raised (1) or lowered (-1) to it, or set to it (0).
               # With no legs, 1 or -1 says that all higher or all lower values will do too.
float64 minutes  # [min] On the charger, for advice on the charge. Else, or for an unknown charger, NaN.
