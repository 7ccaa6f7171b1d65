# The categories of one feature. In a request, its value is the index of a word, from 0.

string name     # The feature's.
string[] words  # In the order of the model file.
