# Does noise on the channel lower success? The built-in reference programs play, so no key is needed.
name: noise
scenario: container_yard_stacking
config: knobs_default
provider: builtin
model: reference
knobs: {round_count: 5}
grid: {channel_noise_level: [0, 0.02, 0.1]}
seeds: [1, 2, 3, 4, 5, 6]
metrics: [round_success]
