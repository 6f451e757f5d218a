rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 200000000
  files:
  - duration:
      nanoseconds: 200000000
    message_count: 9
    path: graphs_bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 9
  relative_file_paths:
  - graphs_bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 3
    topic_metadata:
      name: /scene_graph
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sgg_perception/msg/SceneGraph
      type_description_hash: 
        RIHS01_283f709d37ecb18afd4277d79c6271bb61827d1a57d3381e7480188c913b73dc
  - message_count: 3
    topic_metadata:
      name: /scene_graph/image/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  - message_count: 3
    topic_metadata:
      name: /scene_graph/markers
      offered_qos_profiles: ''
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  version: 8
