"""What the node does, with no ROS: request, answer, record and diagnostics."""
