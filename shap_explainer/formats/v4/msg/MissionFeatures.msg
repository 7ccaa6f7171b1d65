# A mission to explain. Names and values go in pairs, in any order, as in JointState: a fixed
# field that the sender forgot would arrive as a plausible 0.0.

std_msgs/Header header    # When the mission was planned. Optional.
string mission_id         # Copied to the answer, so that the sender can find it.
string[] names            # Feature names, as in the model file. Others are ignored.
float64[] values          # One for each name, in the unit that the model file gives.
float64 required_minutes  # [min] How long the battery must last. 0 means not given.
float64 distance_m        # [m] The route, whose time is added to required_minutes. 0 means not given.
float64 charge -1.0       # 0 to 1, in place of the battery's reading. -1 means not given.
Leg[] legs                # A route, in place of required_minutes and distance_m.
bool return_home          # Add the way home from the route's end as a last leg, named home.
