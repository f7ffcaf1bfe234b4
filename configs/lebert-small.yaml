# The four systems of lebert.yaml on the Resume corpus, for a CPU: one epoch, and
# a word list in place of word vectors. Needs `ablate data fetch resume lexicon`.
# Zhang and Yang labelled the corpus, and the word list is jieba's.
name: lebert_small
runner: tagging
metric: f1
seeds: [1]

axes:
  encoder:
    bert: {lexicon: false}
    lebert: {lexicon: true}
  head: [softmax, crf]
  steps:
    many_small: {lr: 5e-5, batch: 16}
    few_large: {lr: 1e-4, batch: 32}
tune: [steps]

settings:
  attention_dropout: 0
  model: google-bert/bert-base-chinese
  precision: bf16
  train: ${ABLATE_DATA}/resume/train.char.bmes
  validation: ${ABLATE_DATA}/resume/dev.char.bmes
  test: ${ABLATE_DATA}/resume/test.char.bmes
  word_list: ${ABLATE_DATA}/lexicon/dict.txt.small
  epochs: 1
  validations: 3
  micro_batch: 32
  max_length: 150
  checkpoint_seconds: 600
