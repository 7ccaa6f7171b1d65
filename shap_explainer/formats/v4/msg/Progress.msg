# Whether the running mission can still be finished. It comes about once a second.

uint8 VERDICT_UNKNOWN=0  # As in Explanation.
uint8 VERDICT_ENOUGH=1
uint8 VERDICT_MARGINAL=2
uint8 VERDICT_SHORT=3

uint8 TURN_NOT_NEEDED=1  # The mission and the way home both fit.
uint8 TURN_LATER=2
uint8 TURN_NOW=3
uint8 TURN_UNKNOWN=4     # In doubt, so battery_at_home is 0.

std_msgs/Header header     # By the node's clock.
string robot               # As in answers.
string mission_id          # From the request.
string summary             # One line for people, of at most 128 characters.
uint32 leg                 # The one that the robot is on, from 0, in the latest request with this id.
uint8 verdict              # One of VERDICT_*, for the rest of the route.
uint8[] causes             # Each Explanation.CAUSE_* that applies, in rising order.
float64 driven_m           # [m] Since the mission began, forward or backward.
float64 remaining_m        # [m] 0 where the rest is planned in minutes.
float64 remaining_minutes  # [min] Of driving and waiting.
float64 charge             # The battery's reading, from 0 to 1. NaN when it is unknown.
float64 planned_charge     # What the plan expected by now.
float64 charge_at_end      # Expected, at the drain so far. Below 0 when the battery runs out.
float64 reach_m            # [m] How far the safe minutes go from here.
Advice[] advice            # For SHORT and MARGINAL: changes to the rest that each give ENOUGH. Away
                           # from home only a speed. With any verdict, the last may be turn_back.

uint8 format_version       # Now 4. header.frame_id says so too, as format_4.
string reason              # The causes in words, each with its fix.
float64 drain              # The use so far over the plan's, drawn towards 1 while little is known.
float64 spare_charge       # What is safely left above the reserve at the end. 0 unless ENOUGH.
string run_id              # As in answers.
string answer_run_id       # Of the answer that is being followed.
uint64 answer_sequence
uint64 sequence            # That of the last answer before it.
uint8 earlier_verdict      # That of the Progress before it, or of the answer.

# Only a change of verdict, or a first warning to turn back, has these and is recorded.
uint64 number              # Counts those of a run and its debriefs together, from 1. Else 0.
bool recorded              # True when it was synced to the node's bag before it was sent.
Explanation[] rest         # One answer with sequence 0, for the legs that are left.

float64 cut_out            # As in answers, for the rest of the route.

float64 home_m             # [m] The way home from here.
float64 home_use           # The share of the battery that it takes.
float64 turn_back_m        # [m] How far it can go on along its route, and still get home.
float64 turn_back_minutes  # [min] The same for standing here. Both are infinite for TURN_NOT_NEEDED.
uint8 turn                 # One of TURN_*.
