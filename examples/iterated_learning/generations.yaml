# Does a language become learnable by being passed on? No key is needed.
name: generations
scenario: iterated_learning
config: knobs_default
provider: builtin
model: reference
grid: {lesson_size: [4, 12]}
seeds: [1, 2, 3, 4, 5, 6]
metrics: [round_success]
