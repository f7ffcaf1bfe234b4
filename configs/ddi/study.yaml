# Which type of drug interaction does a sentence state? Sized for a CPU.
# Needs `ablate data fetch ddi2013`, and then, in this folder:
#   python3 make_csv.py PATH/DDICorpus-2013.zip
# The Hulat group at UC3M labelled the corpus (CC BY-NC 4.0).
name: ddi
runner: classification
metric: macro_f1
repeats: 3

axes:
  adapter: [majority, lora]

settings:
  attention_dropout: 0
  model: sentence-transformers/all-MiniLM-L6-v2
  train: train.csv
  validation: validation.csv
  test: test.csv
  lr: 2e-3
  epochs: 2
  max_length: 128
