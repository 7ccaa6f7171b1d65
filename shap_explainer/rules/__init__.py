"""From a request and an estimate of the battery to an answer, for the node and the audit alike.

Bags of every release are recomputed with these rules. So a rule grows only by an input whose
default gives the old result.
"""
