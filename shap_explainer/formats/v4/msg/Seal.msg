# The robot's signature on a run's records since the seal before. It is only in the node's bags.

std_msgs/Header header        # When it was signed, by the node's clock.
uint8 format_version          # Now 4. header.frame_id says so too, as format_4.
string robot                  # As in answers.
string run_id                 # As in answers.
uint64 number                 # Counts a run's seals from 1.
uint64 sequence               # That of the last answer before it, whether or not that could be recorded.
bool ends_run                 # The node stopped in good order, and wrote nothing after this.
uint64 run_number             # Counts the robot's runs from 1.
string previous_run_id        # The robot's run before this one. Empty when it knows of none.
uint64 previous_run_seals     # That run wrote at least this many seals,
uint64 previous_run_sequence  # and gave at least this many answers.
string previous_seal          # The SHA-256 of the bytes of the seal before, in hex. Empty in the first.
string key                    # The robot's public key, as in a trust file.
uint8[] digests               # The SHA-256 of each record's bytes, in the order of writing.
string signature              # Ed25519, in hex, of the fields above. docs/record.md gives the bytes.
