# Something that the node heard or did about the battery's wear, and all that it knows afterwards.

uint8 EVENT_START=0      # The node started with what an earlier run had learnt.
uint8 EVENT_OUTCOME=1    # A MissionOutcome arrived, or a followed mission ended.
uint8 EVENT_RESET=2      # The operator called ~/reset_wear.
uint8 EVENT_NEW_MODEL=3  # What was learnt was carried over to another model.
uint8 EVENT_LOST=4       # What was learnt is damaged, missing or out of date.
uint8 EVENT_KNOWN_PACK=5 # Another pack is in the robot, and starts from the state of an earlier message.
uint8 EVENT_NEW_PACK=6   # A pack of which nothing is known is in the robot.
uint8 EVENT_CAPACITY=7   # The driver reports another share of the design capacity.

uint8 LESSON_LEARNT=0        # The outcome was learnt from. For the others it was not, because:
uint8 LESSON_UNREADABLE=1    # it does not decode;
uint8 LESSON_UNKNOWN_ID=2    # no recent answer has its mission_id;
uint8 LESSON_REPEATED=3      # that answer already has an outcome;
uint8 LESSON_BAD_MINUTES=4   # minutes is not a finite number above 0;
uint8 LESSON_BAD_CHARGE=5    # charge_used is not from 0 to 1, or is 0 where the gauge must have fallen;
uint8 LESSON_REJECTED=6      # the mission was rejected;
uint8 LESSON_OUT_OF_RANGE=7  # the mission was out of range;
uint8 LESSON_IMPLAUSIBLE=8   # it is over five times the prediction;
uint8 LESSON_OTHER_MODEL=9   # the model has changed since the answer;
uint8 LESSON_OTHER_PACK=10   # the pack has been swapped or reset since the answer.
# These two count only if their most hopeful reading still shows a weaker battery:
uint8 LESSON_AMBIGUOUS=11    # several different missions were asked for under its id, or a route was cut short;
uint8 LESSON_CHARGED=12      # the battery was charged on the way.
uint8 LESSON_FOLLOWED=13     # The node followed this mission, and has learnt from it already.

uint8 MATCH_NOT_FOLLOWED=0  # The fleet sent this outcome. For the others, the node made it, and:
uint8 MATCH_SURE=1          # the robot drove the route that it was told ENOUGH for;
uint8 MATCH_LIKELY=2        # it drove that far, but against advice or partly unseen, so only bad news counts;
uint8 MATCH_UNSURE=3        # it drove another distance, so only bad news beyond the margin counts;
uint8 MATCH_STRANDED=4      # the battery ran out, so bad news counts at once.

std_msgs/Header header  # When it happened, by the node's clock.
uint8 format_version    # Now 4. header.frame_id says so too, as format_4.
string robot            # As in answers.
string run_id           # As in answers.
uint64 number           # Counts a run's messages of this type from 1. Answers name the latest in wear_number.
uint64 sequence         # That of the last answer before it.
uint8 event             # One of EVENT_*.
string model_id         # The model that `level` is measured against.
float64 health          # `level`, but at most 1.
float64 margin_share    # The margin as a share of the prediction. NaN while outcomes have said nothing of it.

# What is known. docs/following.md says how an outcome changes it. An audit checks only its seal.
# A retired field is 0. It keeps its place, and formats 2 and 3 describe what it held.
float64 level           # What the battery delivers over what the model predicts.
float64 scatter         # The standard deviation of a mission's use, as a share of it.
float64 stretch         # Retired.
float64 trend           # Retired.
float64 weight          # Of the outcomes so far; a mission that used 20% or more weighs 1.
float64 level_weight    # Retired.
float64 suspect_weight  # Retired.
float64 suspect_level   # Retired.
float64 short_share     # The recent share of missions that delivered less than their safe minutes.
uint64 outcomes         # How many have been learnt from.
bool is_lost            # The health is in doubt, and too little has been learnt since.

# EVENT_START and EVENT_KNOWN_PACK: the message whose state it goes on from.
string earlier_run_id
uint64 earlier_number

# EVENT_NEW_MODEL: the old model's predictions over the new one's. NaN when they cannot be compared.
float64 rescale

# EVENT_OUTCOME: the outcome and, where one was matched, the fields of its answer.
string mission_id
float64 minutes
float64 charge_used
uint8 lesson            # One of LESSON_*.
string answer_run_id
uint64 answer_sequence  # 0 when none was matched.
string answer_model_id
uint8 status
uint8 verdict
float64 answer_health
float64 predicted_minutes
float64 margin_minutes
float64 available_minutes
float64 needed_minutes
string[] names
float64[] values

string pack             # The serial numbers of the packs in use, joined by +. Empty if there are none.

# More of what is known.
float64 pool_expected      # Retired.
float64 pool_safe          # Retired.
float64 pool_used          # Retired.
float64 unconfirmed        # The predicted use, as a share of a battery, of the missions since the gauge last fell.
float64 usual_pool         # Retired.
float64 margin_hold        # The weight of outcomes for which the model's margin is still the least.
float64 used_since_loss    # Shares of a battery, while is_lost.
float64 reported_capacity  # The driver's capacity over its design_capacity. 1 if it gives none.

# EVENT_OUTCOME: what the node saw between the answer and the outcome.
float64 lowest_predicted   # [min] Of the answers with this id that may have been driven.
float64 highest_predicted  # [min]
bool was_charged
bool is_other_pack
float64 standing_minutes   # [min] A route's planned waits at the idle rate. NaN for a mission with no legs.
float64 standing_cost      # Their share of a full, new battery.
float64 counted_minutes    # [min] `minutes`, or for a route those that its plan gives for what was done.

# How the plans of followed missions go wrong.
float64 overrun       # The recent mean of what was driven over what was planned, by cost.
float64 plan_scatter  # Retired.
float64 plan_stretch  # Retired.
float64 plan_weight   # Retired.

# EVENT_OUTCOME of a followed mission. Costs are shares of a full, new battery.
uint8 match           # One of MATCH_*.
float64 driven_cost   # What the model gives for what was really driven.
float64 planned_cost  # What it gives for the part of the plan that was covered.

float64 plan_margin  # Times the root of a mission's use, it is the charge that is allowed beyond `overrun`.
