# Lazaridou's own list, under cross-validation and with its authors' split.
run:
  datasets: [lazaridou, lazaridou-split]
paths:
  results: results/lazaridou
