# What does a newcomer who never speaks cost the team? Run noise.yaml first: this forks each of its runs.
# With no seat to replace, the team plays on as it was, which is the control. No key is needed.
name: newcomer
fork: {of: noise, round_start: 4, rounds_after: 4}
provider: builtin
model: silent
grid: {fork.replace: [null, yard_operator]}
metrics: [round_success]
