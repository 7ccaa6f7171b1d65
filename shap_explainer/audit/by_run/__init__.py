"""The second step: order, copies, gaps and seals in each run, and the runs of each robot."""
