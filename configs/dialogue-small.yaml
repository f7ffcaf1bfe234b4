# Every system of dialogue.yaml, and the pretrained ones untuned, for a CPU: smaller
# models, fewer epochs and shorter replies. Needs `ablate data fetch covid`.
# These are research models, and give no medical advice.
name: dialogue_small
runner: dialogue
metric: perplexity
seeds: [1]

axes:
  system:
    transformer:
      model: facebook/bart-base
      scratch: {layers: 2, hidden: 256, heads: 4}
      epochs: 5
      lr: 1e-3
    gpt2: {model: openai-community/gpt2}
    bart: {model: facebook/bart-base}
    bert_gpt: {encoder: google-bert/bert-base-uncased, model: openai-community/gpt2}
  training:
    plain: {regulariser: none}
    tapt: {regulariser: tapt}
    mtp: {regulariser: mtp}
    untuned: {adapter: none, beams: 1}
exclude:
  - {system: [transformer, gpt2], training: [tapt, mtp], reason: it has no pretrained encoder}
by: [system]  # Untuned perplexities would swamp a mean difference between systems.

settings:
  attention_dropout: 0
  precision: bf16
  train: ${ABLATE_DATA}/covid/english-train.json
  validation: ${ABLATE_DATA}/covid/english-dev.json
  test: ${ABLATE_DATA}/covid/english-test.json
  epochs: 1
  validations: 2
  tapt_epochs: 1
  lr: 1e-4
  batch: 8
  max_length: 256
  beams: 10
  max_new_tokens: 64
  generate: [test]
  checkpoint_seconds: 600
