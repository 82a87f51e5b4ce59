# The lists that download themselves: Lazaridou's, also with its own split, and DErivBase.
run:
  datasets: [lazaridou, lazaridou-split, derivbase]
paths:
  results: results/public
