<!--
  A tree for bt_navigator's default_nav_to_pose_bt_xml, from Nav2 1.3.11 (Jazzy). It needs
  shap_explainer with nav2:=true. Copy it, and set `dock` below. docs/nav2.md has the rest.
-->
<root BTCPP_format="4" main_tree_to_execute="NavigateAndGetHome">
  <BehaviorTree ID="NavigateAndGetHome">
    <Sequence>
      <!-- stamp;frame;x;y;z;qx;qy;qz;qw -->
      <Script name="SetDock" code="dock := '0;map;0.0;0.0;0.0;0.0;0.0;0.0;1.0'"/>
      <ReactiveSequence>
        <!-- IsBatteryLow reads its topic only while it is ticked, and keeps its last answer from
             goal to goal. So these are ticked all the time, and the rest goes by their flags. -->
        <ForceSuccess>
          <!-- It starts as "not low". Every message is low by this limit, so this tells silence
               from a good battery. -->
          <IsBatteryLow battery_topic="shap_explainer/battery_at_end" min_battery="2.0" is_voltage="false"
                        _onSuccess="is_heard := true" _onFailure="is_heard := false"/>
        </ForceSuccess>
        <ForceSuccess>
          <IsBatteryLow battery_topic="shap_explainer/battery_at_end" min_battery="0.0" is_voltage="false"
                        _onSuccess="is_enough := false" _onFailure="is_enough := true"/>
        </ForceSuccess>
        <ForceSuccess>
          <IsBatteryLow battery_topic="shap_explainer/battery_at_home" min_battery="0.0" is_voltage="false"
                        _onSuccess="must_turn_back := true" _onFailure="must_turn_back := false"/>
        </ForceSuccess>
        <ControllerSelector selected_controller="{selected_controller}" default_controller="FollowPath" topic_name="controller_selector"/>
        <PlannerSelector selected_planner="{selected_planner}" default_planner="GridBased" topic_name="planner_selector"/>
        <!-- A goal that pre-empts another does not restart the tree. While this Sleep runs, the
             ReactiveSequence halts the mission, so the new goal is checked like any other. -->
        <Fallback name="RestartForANewGoal">
          <Inverter>
            <GlobalUpdatedGoal/>
          </Inverter>
          <Sleep msec="50"/>
        </Fallback>
        <IfThenElse>
          <ArePosesNear name="IsGoalTheDock" ref_pose="{goal}" target_pose="{dock}" tolerance="2.5"/>
          <SubTree ID="Drive" target="{goal}" _autoremap="true"/>
          <SubTree ID="Mission" _autoremap="true"/>
        </IfThenElse>
      </ReactiveSequence>
    </Sequence>
  </BehaviorTree>

  <BehaviorTree ID="Mission">
    <Fallback>
      <Sequence>
        <Script code="is_refused := false"/>
        <RecoveryNode name="AwaitVerdict" number_of_retries="3">
          <!-- The node answers the plan that the planner publishes. Raise num_cycles to give it longer. -->
          <Repeat num_cycles="2">
            <Sequence>
              <SubTree ID="Plan" target="{goal}" _autoremap="true"/>
              <Sleep msec="1000"/>
            </Sequence>
          </Repeat>
          <Sequence>
            <ScriptCondition code="!must_turn_back"/>
            <WouldAPlannerRecoveryHelp error_code="{compute_path_error_code}"/>
            <Wait wait_duration="5.0"/>
          </Sequence>
        </RecoveryNode>
        <ScriptCondition name="MaySetOff" code="is_heard &amp;&amp; is_enough" _onFailure="is_refused := true"/>
        <ReactiveSequence>
          <ScriptCondition name="MayGoOn" code="!must_turn_back"/>
          <SubTree ID="Drive" target="{goal}" _autoremap="true"/>
        </ReactiveSequence>
      </Sequence>
      <!-- The goal was not reached, however well the drive home goes. -->
      <ForceFailure name="GoHome">
        <Sequence>
          <ScriptCondition code="is_refused || must_turn_back"/>
          <Fallback>
            <!-- A robot on its charger stays there. Nav2's staging pose is 0.7 m before the dock. -->
            <Sequence>
              <GetCurrentPose current_pose="{current_pose}"/>
              <ArePosesNear name="IsAtTheDock" ref_pose="{current_pose}" target_pose="{dock}" tolerance="1.0"/>
            </Sequence>
            <SubTree ID="Drive" target="{dock}" _autoremap="true"/>
          </Fallback>
        </Sequence>
      </ForceFailure>
    </Fallback>
  </BehaviorTree>

  <BehaviorTree ID="Plan">
    <RecoveryNode number_of_retries="1">
      <ComputePathToPose goal="{target}" path="{path}" planner_id="{selected_planner}" error_code_id="{compute_path_error_code}"/>
      <Sequence>
        <WouldAPlannerRecoveryHelp error_code="{compute_path_error_code}"/>
        <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>

  <!-- It replans and recovers as Nav2's default tree does. -->
  <BehaviorTree ID="Drive">
    <RecoveryNode number_of_retries="6">
      <PipelineSequence>
        <RateController hz="1.0">
          <SubTree ID="Plan" _autoremap="true"/>
        </RateController>
        <RecoveryNode number_of_retries="1">
          <FollowPath path="{path}" controller_id="{selected_controller}" error_code_id="{follow_path_error_code}"/>
          <Sequence>
            <WouldAControllerRecoveryHelp error_code="{follow_path_error_code}"/>
            <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
          </Sequence>
        </RecoveryNode>
      </PipelineSequence>
      <Sequence>
        <Fallback>
          <WouldAControllerRecoveryHelp error_code="{follow_path_error_code}"/>
          <WouldAPlannerRecoveryHelp error_code="{compute_path_error_code}"/>
        </Fallback>
        <RoundRobin>
          <Sequence>
            <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
            <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
          </Sequence>
          <Spin spin_dist="1.57" error_code_id="{spin_error_code}"/>
          <Wait wait_duration="5.0"/>
          <BackUp backup_dist="0.30" backup_speed="0.15" error_code_id="{backup_error_code}"/>
        </RoundRobin>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>
</root>
