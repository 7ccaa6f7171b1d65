# The node's parameters, at their defaults.
/**/shap_explainer:
  ros__parameters:
    # The model file. The launch argument `config` wins over it.
    # config: /etc/robot/battery.yaml
    # Where the audit bags go. The default is shap_explainer in the ROS home folder, and an
    # empty string turns recording off.
    # record_dir: /var/lib/robot/explanations
    record_file_megabytes: 8
    record_reserve_megabytes: 500
