# For `ros2 bag record --qos-profile-overrides-path`: a recorder that starts late gets the
# model card and all the answers that the node still holds. Add a namespace to each name.
/shap_explainer/explanation: {reliability: reliable, durability: transient_local, history: keep_last, depth: 1000}
/shap_explainer/model_card: {reliability: reliable, durability: transient_local, history: keep_last, depth: 10}
/shap_explainer/wear: {reliability: reliable, durability: transient_local, history: keep_last, depth: 1000}
/shap_explainer/debrief: {reliability: reliable, durability: transient_local, history: keep_last, depth: 20}
