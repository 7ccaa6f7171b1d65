"""Recomputes the explanations in bags, with no ROS."""
