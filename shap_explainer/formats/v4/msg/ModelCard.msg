# Everything needed to recompute the answers that carry this model_id.

std_msgs/Header header  # When the node loaded the model.
uint8 format_version    # Of this card and of the answers that go with it. Now 4. header.frame_id says so too, as format_4.
string name             # For people. It is no part of model_id.
string model_id         # A hash of all the fields below.
string method           # mean, marginal or refit.
Feature[] features      # In the order of the background's columns.
string kind             # formula, xgboost, lightgbm or onnx.
string formula          # The formula. Empty for a trained model.
uint8[] trained_model   # The trained model's file. Empty for a formula.
string[] inputs         # The order of the trained model's inputs, if its file does not name them.
float64 margin_minutes  # [min] Half the width of the prediction interval. NaN where margin_share holds.
uint8 degree            # refit only: the degree of the polynomials. Otherwise 0.
float64[] observed      # [min] refit only: the observed minutes of each background row.
float64[] background    # Past missions, row after row, in the features' units.
string[] options        # How the trained model's file is read, as KEY=VALUE.
uint8[] doubts          # The Explanation.CAUSE_* that every explained answer of this model carries.
string speed            # The feature that turns distance_m into minutes. May be empty.
string[] adjustable     # The features that advice may change.
float64 reserve         # The share of a full battery that is never planned.
Categories[] categories # For each feature that has them.
Limit[] region          # The combinations of values that are trusted. Empty if all within the ranges are.
string slope            # The feature that a leg's points fill. May be empty.
float64 idle_minutes    # [min] How long a full, new battery lasts standing still. 0 if unknown.
float64 margin_share    # The margin as a share of each prediction, where margin_minutes is NaN.
float64[] idle_by_temperature  # Those minutes at 20 to 30 °C, and the share more use for each °C under and over. Or empty.
