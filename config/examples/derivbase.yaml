# DErivBase, without the ranker, whose design was settled on it.
run:
  datasets: [derivbase]
  methods: [baseline, avgadd, bestadd1, bestadd3, bestadd5, scaledadd, ridge]
paths:
  results: results/derivbase
