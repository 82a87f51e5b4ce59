# Every scaling, with the study's best method on the particle verbs.
run:
  datasets: [pv-open]
  methods: [bestadd5]
  scalings: [none, ls15, classic15, csls10, dsl15, mp, isf]
paths:
  results: results/all-scalings
