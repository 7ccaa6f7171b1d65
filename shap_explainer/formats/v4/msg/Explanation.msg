# The answer to one MissionFeatures. base_minutes plus all contributions is predicted_minutes.

uint8 STATUS_OK=0            # Explained, and everything is within its range.
uint8 STATUS_OUT_OF_RANGE=1  # Explained, but its values are out of range or the prediction is 0 or less.
uint8 STATUS_REJECTED=2      # Not explained. All minutes but required_minutes are NaN.

uint8 VERDICT_UNKNOWN=0   # Nothing is needed, or `causes` says what is wrong.
uint8 VERDICT_ENOUGH=1    # safe_minutes covers needed_minutes.
uint8 VERDICT_MARGINAL=2  # available_minutes covers them, but safe_minutes does not.
uint8 VERDICT_SHORT=3     # available_minutes does not; an unknown charge counts as full.

# Out of range
uint8 CAUSE_VALUE_OUT_OF_RANGE=1  # A value is outside its feature's trusted range.
uint8 CAUSE_NO_MINUTES=2          # The prediction is zero or less.
uint8 CAUSE_OUTSIDE_REGION=3      # The values together are past a limit of the model's trusted region.
# In doubt, so that the verdict is never ENOUGH or MARGINAL
uint8 CAUSE_NO_RANGE=20         # A feature has no trusted range, declared or derived.
uint8 CAUSE_AMBIGUOUS_MODEL=21  # The trained file can be read in two ways.
uint8 CAUSE_FLAG_AVERAGED=22    # A flag is compared with its mean, since method marginal cannot be used.
uint8 CAUSE_EXAMPLE_MODEL=50    # Nobody chose a model, so the example runs.
uint8 CAUSE_CHARGE_UNKNOWN=51   # The battery's reading is absent, NaN or off the scale.
uint8 CAUSE_CHARGE_STALE=52     # It is older than max_battery_age.
uint8 CAUSE_WEAR_LOST=53        # What had been learnt of the battery's health is lost.
uint8 CAUSE_BATTERY_FAULT=54    # The battery reports that it is faulty or absent.
uint8 CAUSE_ODOMETRY_SILENT=55  # In a Progress: nobody knows how far the robot has come.
uint8 CAUSE_GAUGE_STUCK=56      # The charge does not fall, though the robot is on a mission.
uint8 CAUSE_PAST_THE_ROUTE=57   # In a Progress: the robot has driven far more than was planned.
uint8 CAUSE_REQUEST_REJECTED=58 # In a Progress: the latest request was rejected.
uint8 CAUSE_ODOMETRY_UNSOUND=59 # In a Progress: its twist and poses make no sense.
# Rejected
uint8 CAUSE_UNREADABLE=100            # The request does not decode.
uint8 CAUSE_PAST_LIMIT=101            # Its mission_id or its list of names is too long.
uint8 CAUSE_UNEVEN_ARRAYS=102         # It has more names than values, or fewer.
uint8 CAUSE_FEATURE_REPEATED=103      # It names a feature twice.
uint8 CAUSE_FEATURE_MISSING=104       # It leaves a feature out.
uint8 CAUSE_VALUE_NOT_FINITE=105      # A feature is NaN or infinite.
uint8 CAUSE_BAD_REQUIRED_MINUTES=106  # required_minutes is negative or not finite.
uint8 CAUSE_RESULT_NOT_FINITE=107     # The model gives NaN or infinity.
uint8 CAUSE_MODEL_FAILED=108          # The model's runtime reported an error.
uint8 CAUSE_INEXACT=109               # Rounding keeps the contributions from adding up to the prediction.
uint8 CAUSE_BAD_DISTANCE=110          # distance_m is negative or not finite.
uint8 CAUSE_NO_SPEED=111              # distance_m needs planning.speed, and a speed above zero.
uint8 CAUSE_BAD_CHARGE=112            # The request's charge is not from 0 to 1.
uint8 CAUSE_NO_READING=113            # A sensor that fills a feature has no fresh, finite reading.
uint8 CAUSE_OVERLOADED=114            # Too many requests were waiting. It may be sent again.
uint8 CAUSE_SHUTTING_DOWN=115         # The node was told to stop before its turn came.
uint8 CAUSE_UNKNOWN_CATEGORY=116      # A category's value is not the index of one of its words.
uint8 CAUSE_BAD_LEG=117               # A leg is empty, or has a bad wait, bad stretches or a misspelt feature.
uint8 CAUSE_NEED_BESIDE_LEGS=118      # It has legs, and also required_minutes or distance_m.
uint8 CAUSE_BAD_PATH=119              # A leg's points cannot be used, or there are too many.

std_msgs/Header header        # When the node answered, by its own clock.
string mission_id             # From the request.
string summary                # One line for people, of at most 128 characters.
uint8 status                  # One of STATUS_*.
string reason                 # The causes in words, each with its fix. Empty when there are none.
bool recorded                 # True when this answer was synced to the node's bag before it was sent.
float64 predicted_minutes     # [min] The model's prediction, for a full and new battery.
float64 base_minutes          # [min] What the prediction is compared with. See `method`.
Contribution[] contributions  # Every feature, and a route's waiting and unplanned stops, largest effect first.
Interaction[] interactions    # Pairs with an effect, largest first. None for trees of over 20 features.
float64 required_minutes      # [min] From the request. 0 means not given.
uint8 verdict                 # One of VERDICT_*.
float64 low_minutes           # [min] The prediction less the model's margin.
float64 high_minutes          # [min] The prediction plus the model's margin.
string method                 # The base is the average mission (mean), prediction (marginal) or observation (refit).
string model_id               # The ModelCard that recomputes this answer.
string run_id                 # New each time that the node starts.
uint64 sequence               # Counts a run's published answers from 1. 0 in a what-if answer.
uint8 format_version          # Now 4. header.frame_id says so too, as format_4.
uint8[] causes                # Each CAUSE_* that applies, in rising order. Programs read these, not `reason`.
string robot                  # The node's `robot` parameter.
float64 distance_m            # [m] From the request. 0 means not given.
float64 charge                # 0 to 1. NaN when it is unknown.
float64 health                # What the battery delivers over what the model predicts, at most 1.
float64 available_minutes     # [min] predicted x health x (charge - cut_out - reserve). NaN when the charge is unknown.
float64 safe_minutes          # [min] The same after the margin.
float64 needed_minutes        # [min] required_minutes plus the time for distance_m, or that of all legs.
Contribution[] battery        # health, charge, reserve and cut_out, which add up from predicted to available.
Advice[] advice               # For SHORT and MARGINAL: changes that each give ENOUGH.
float64 margin_minutes        # [min] The model's margin, or the one learnt from outcomes.
uint64 wear_number            # The run's latest Wear message. 0 for none.
string[] words                # For each contribution, its category's word or nothing. Empty if the model has no categories.
LegResult[] legs              # For a route. The fields above are then of the whole route.
float64 charge_at_end         # Below 0 when the battery runs out. NaN when the charge is unknown.
float64 reach_m               # [m] How far the safe minutes go at this pace. 0 with no distance.
int32 runs_out_leg            # For a SHORT route, the leg on which only the reserve is left, from 0. Else -1.
float64 runs_out_m            # [m] How far the robot has come by then. Else 0.
float64 drain 1.0             # Over 1 while the running mission uses more than planned. `health` is divided by it.
float64 route_margin_minutes  # [min] Added to the model's margin, so that a route needs no less charge than a part of it.

# With charge, health, drain and the causes from 50 to 99, this is the whole estimate behind the verdict.
float64 margin_share          # The learnt margin as a share of the prediction, over `drain`. 0 for none.
bool keeps_model_margin true  # The model's margin is still the least, beside the learnt one.
float64 overrun 1.0           # By how much missions outgrow their plans. At least 1.
float64 plan_margin           # Times the root of a mission's use, what is kept for plans that go wrong.
float64 cut_out               # 0 to 1. The charge at which the pack would stop, for this temperature and load.
float64 unplanned_stops       # [min] For each planned km. They are in needed_minutes.
float64 unplanned_slowing     # The same for slow stretches, as a share of a distance's planned minutes.
float64 far_margin            # The share more use that the margin allows for, far from what was driven.
# This stays last, since a record that ends in many zeros looks like the blank tail of a power cut.
float64 least_margin 1.0      # The share of the model's margin that is kept, however much of it `drain` uses up.
