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
    # What the node has learnt of its battery. The default is shap_explainer_state in the ROS home.
    # state_dir: /var/lib/robot/state
    # The percentage that means full: 100 for drivers that count in per cent.
    battery_full: 1.0
    # Of several packs on the topic, the location, serial_number or frame_id of the one to use.
    # If it is empty, the lowest counts.
    battery_id: ""
    assume_full_battery: false
    max_reading_age: 10.0
    # The name in answers. The default is the namespace, or else the host name.
    # robot: robot1
    # Take Nav2's goals as missions. docs/nav2.md explains it, and assume.NAME.
    nav2: false
    # In the frame of the poses. The default is where the robot has charged.
    # home: [0.0, 0.0]
    # docs/robot.md explains input_type, input_fields and sensors.
