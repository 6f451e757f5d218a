/**:
  ros__parameters:
    parameters_version: 1
    model: tests.tuning.test_tune.Overconfident
    method: full
    foreground_scale: 0.5
    unknown_scale: 0.7
    iterations: 4
    energy_threshold: -10.0
    unknown_calibration:
    - -1.714
    - 1.179
    - 2.444
    - 2.217
    - -4.51
    - 2.945
    unknown_threshold: 0.04
