commands:
  run: [--bag, --candidates, --depth-topic, --end, --force, --info-topic, --jobs, --jsonl, --params, --pictures,
    --report, --report-frames, --scheduler, --set, --start, --stride, --topic, --truth]
  eval: [--aliases, --depth-topic, --end, --force, --info-topic, --json, --known, --params, --predictions,
    --set, --start, --stride, --task, --topic]
  compare: [--aliases, --force, --json, --max-shift, --metric-tolerance, --tolerance, --topic, --truth]
  bag export: [--depth-topic, --end, --force, --info-topic, --params, --set, --start, --stride, --topic]
  bag pack: [--force, --params, --set]
  replay: [--attach, --depth-topic, --end, --force, --info-topic, --jsonl, --params, --realtime, --set,
    --start, --stride, --timeout, --topic]
  teach: [--annotations, --box, --examples, --forget, --list, --params, --set]
  train proposals: [--data, --force, --out, --params, --seed, --set, --steps]
  train relations: [--balance, --baseline, --counts, --epochs, --force, --out, --robot, --seed, --steps]
  train statistics: [--force, --out, --params, --seed, --set]
  tune: [--aliases, --force, --iterations, --known-precision, --out, --params, --set, --unknown-precision]
  bench: [--frames, --json, --params, --set]
  doctor: [--params, --set]
settings:
  cameras: []
  autostart: true
  image_qos: auto
  converter: builtin
  max_rate: 0.0
  silence_timeout: 3.0
  tracking: true
  memory: 30.0
  image_memory: 2.0
  max_remembered: 64
  taught_file: ''
  taught_threshold: 0.57
  target_frame: ''
  z_up: true
  sync_tolerance: 0.02
  sync_wait: 0.2
  min_range: 0.0
  max_range: 0.0
  near_distance: 0.3
  surfaces: true
  near_rule: symmetric
  refine_relations: true
  max_geometric_edges: 1000
  known_threshold: 0.31
  unknown_threshold: 0.36
  relation_threshold: 0.3
  calibrated: true
  known_calibration: [-2.149, 0.575, 1.259, 1.982, -1.592, 1.182]
  unknown_calibration: [-1.779, 0.0, 2.051, 2.209, -4.516, 2.924]
  classes: []
  ignore_classes: []
  min_box_size: 0.0
  max_box_share: 1.0
  ignore_mask: ''
  method: full
  foreground_scale: 0.3
  unknown_scale: 0.8
  iterations: 20
  energy_threshold: -10.0
  device: auto
  model: detr
  detector_weights: ''
  proposal_weights: ''
  relation_model: ''
  precision: auto
  image_size: 640
  max_regions: 32
  threads: 0
  max_megapixels: 64.0
  parameters_version: 1
