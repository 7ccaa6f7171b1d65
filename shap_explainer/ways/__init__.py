"""The ways that the robot has driven, and the way home along them."""
