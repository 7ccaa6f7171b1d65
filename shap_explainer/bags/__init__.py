"""Writes and reads rosbag2 files, with no ROS."""
