# How long does consensus take as the population grows? No key is needed.
name: scaling
scenario: naming_game
config: knobs_default
provider: builtin
model: reference
knobs: {round_count: 90}
grid: {population: [8, 16, 32, 64]}
seeds: [1, 2, 3, 4, 5, 6, 7, 8]
metrics: [interactions_to_consensus]
