cmake_minimum_required(VERSION 3.20)
project(shap_explainer)

option(MESSAGES_ONLY "Build the messages and leave the Python package to pip" OFF)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/drop_missing_includes.cmake)

# The node speaks the newest stored format, whose folder holds the messages.
file(GLOB formats CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${PROJECT_NAME}/formats/v[0-9]*")
list(SORT formats COMPARE NATURAL)
list(GET formats -1 newest)
file(GLOB messages RELATIVE "${newest}" CONFIGURE_DEPENDS "${newest}/msg/*.msg")
list(TRANSFORM messages PREPEND "${newest}:")

rosidl_generate_interfaces(${PROJECT_NAME}
  ${messages}
  srv/Explain.srv
  srv/EndMission.srv
  srv/ResetBattery.srv
  srv/ResetWear.srv
  DEPENDENCIES geometry_msgs std_msgs
)
ament_export_dependencies(rosidl_default_runtime)

ament_get_python_install_dir(site_packages)
set(python_package "${site_packages}/${PROJECT_NAME}")

if(MESSAGES_ONLY)
  install(CODE "file(REMOVE \"\${CMAKE_INSTALL_PREFIX}/${python_package}/__init__.py\")")
else()
  # The generator installs an empty __init__.py where ours goes. Making it a copy of ours
  # means that neither the order of the two nor their timestamps can matter.
  configure_file(${PROJECT_NAME}/__init__.py
    rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
  # ament_python_install_package would collide with the generator's package of the same name.
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_package} PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY config DESTINATION ${python_package}/share)
  install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})
  install(PROGRAMS scripts/explainer_node DESTINATION lib/${PROJECT_NAME})
  install(PROGRAMS scripts/shap-explainer DESTINATION bin)

  if(BUILD_TESTING)
    find_package(ament_cmake_pytest REQUIRED)
    ament_add_pytest_test(launch test/ros/test_launch.py
      ENV ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST TIMEOUT 300)
  endif()
endif()

ament_package()
