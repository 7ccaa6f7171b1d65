# What a finished mission really used. The node learns the battery's health from it.

std_msgs/Header header  # When the mission ended. Optional.
string mission_id       # As in the request. It is matched to the latest answer with this id.
float64 minutes         # [min] How long the robot drove.
float64 charge_used     # The charge at the start less that at the end, from 0 to 1.
