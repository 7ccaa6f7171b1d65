"""Where a robot is on its route, and what it has really driven. No ROS, and no clock."""
