# Why a mission used more than was planned, or less. planned_use plus all shares is actual_use.

uint8 ENDING_ARRIVED=0        # It stood at the route's end, or ~/end_mission said that it is finished.
uint8 ENDING_OUTCOME=3        # The fleet sent its outcome.
uint8 ENDING_STRANDED=4       # The battery was empty before the route was covered.
uint8 ENDING_NEW_MODEL=6      # A new model cannot explain it.
uint8 ENDING_CANCELLED=8      # By ~/end_mission.
uint8 ENDING_REPLACED=9       # By a request with another id.
uint8 ENDING_CHARGED=1        # Only bags of format 3 have this one and the next three.
uint8 ENDING_NEXT_MISSION=2
uint8 ENDING_ABANDONED=5
uint8 ENDING_OTHER_MISSION=7

std_msgs/Header header  # By the node's clock.
string robot            # As in answers.
string mission_id       # From the request.
string summary          # One line for people, of at most 128 characters.
float64 planned_use     # A share of this robot's battery, as the first answer had it.
float64 actual_use      # The gauge's falls, without its jumps. NaN when unknown, or over a full battery.
string[] names          # distance, waiting, each feature that was measured or replanned, and unexplained.
float64[] shares        # For each name. All but the last are Shapley values of the route's cost.

uint8 format_version    # Now 4. header.frame_id says so too, as format_4.
uint8 ending            # One of ENDING_*.
float64 minutes         # [min] Of driving and standing.
float64 driven_m        # [m]
float64 covered         # The share of the planned driving that was done, from 0 to 1.
string run_id           # As in answers.
uint64 number           # Counts a run's changes of verdict and debriefs together, from 1.
uint64 sequence         # That of the last answer before it.
bool recorded           # True when it was synced to the node's bag before it was sent.
string answer_run_id    # Of the mission's first answer.
uint64 answer_sequence
uint64 wear_number      # The run's Wear message with the outcome that it made. 0 if it made none.

# All that is needed to recompute it. The route is cut into pieces, and each table has a row for each
# piece: the model's features, then the driving minutes, the metres and the minutes of standing.
string model_id
float64 health          # Of that answer. A use is a cost over this.
float64[] planned
float64[] driven
