# How large must a committed minority be to overturn an established name? No key is needed.
name: minority
scenario: naming_game
config: knobs_default
provider: builtin
model: reference
knobs: {population: 50, round_count: 150, established_name: old}
grid: {committed_share: [0.04, 0.08, 0.12, 0.16]}
seeds: [1, 2, 3, 4]
metrics: [round_success, interactions_to_consensus]
