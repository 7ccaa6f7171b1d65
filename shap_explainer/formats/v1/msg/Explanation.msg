# The answer to one MissionFeatures. base_minutes plus all contributions is predicted_minutes.

uint8 STATUS_OK=0            # Explained, and everything is within its range.
uint8 STATUS_OUT_OF_RANGE=1  # Explained, but a value is out of range or the prediction is 0 or less.
uint8 STATUS_REJECTED=2      # Not explained. The predicted, base, low and high minutes are NaN.

uint8 VERDICT_UNKNOWN=0   # No required_minutes, or the prediction cannot be trusted.
uint8 VERDICT_ENOUGH=1    # The prediction covers required_minutes, and so does low_minutes if given.
uint8 VERDICT_MARGINAL=2  # The prediction covers required_minutes, but low_minutes does not.
uint8 VERDICT_SHORT=3     # The prediction is below required_minutes.

std_msgs/Header header        # When the node answered, by its own clock.
string mission_id             # From the request.
string summary                # One line for people, of at most 128 characters.
uint8 status                  # One of STATUS_*.
string reason                 # Why the status is not STATUS_OK, in full.
bool recorded                 # True when this answer was synced to the node's bag before it was sent.
float64 predicted_minutes     # [min] The model's prediction.
float64 base_minutes          # [min] What the prediction is compared with. See `method`.
Contribution[] contributions  # Every feature, largest effect first.
Interaction[] interactions    # Pairs with an effect, largest first. None for trees of over 20 features.
float64 required_minutes      # [min] From the request. 0 means not given.
uint8 verdict                 # One of VERDICT_*.
float64 low_minutes           # [min] The prediction less the model's margin. NaN without a margin.
float64 high_minutes          # [min] The prediction plus the model's margin. NaN without a margin.
string method                 # The base is the average mission (mean), prediction (marginal) or observation (refit).
string model_id               # The ModelCard that recomputes this answer.
string run_id                 # New each time that the node starts.
uint64 sequence               # Counts a run's published answers from 1. 0 in a what-if answer.
