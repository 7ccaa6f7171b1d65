# The node's parameters, at their defaults. The model file is the launch argument `config`.
/**/shap_explainer:
  ros__parameters:
    # Where the audit bags go. The default is shap_explainer in the ROS home folder, and an
    # empty string turns recording off.
    # record_dir: /var/lib/robot/explanations
    record_file_megabytes: 8
    record_reserve_megabytes: 500
