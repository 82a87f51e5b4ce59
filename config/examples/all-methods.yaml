# Every method on the default datasets.
run:
  methods: [baseline, avgadd, bestadd1, bestadd3, bestadd5, wadd, mult, dilation, fulladd, lexfunc,
            3cosadd, 3cosmul, pairdistance, lrcos, scaledadd, ridge, ranker, centroid, classifier]
paths:
  results: results/all-methods
