# Snakemake applies this to every run, over the user's own profile, so it stays minimal.
rerun-incomplete: true # after a kill, redo what was cut off instead of asking
scheduler: greedy # the default solver starts a process for each decision
