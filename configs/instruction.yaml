# Does tuning a small chat model on doctors' replies beat showing it a few of them?
# Sized for a CPU. Needs `ablate data fetch covid`.
# These are research models, and give no medical advice.
name: instruction
runner: instruction
metric: perplexity
repeats: 5

axes:
  method:
    few_shot: {adapter: none, shots: 3}
    lora: {adapter: lora}

settings:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  precision: bf16
  system: You are a doctor. Answer the patient's question.
  train: ${ABLATE_DATA}/covid/english-train.json
  validation: ${ABLATE_DATA}/covid/english-dev.json
  test: ${ABLATE_DATA}/covid/english-test.json
  limit: {train: 120, validation: 10}
  max_length: 384
  too_long: truncate
  epochs: 1
  batch: 4
  micro_batch: 4
  lr: 1e-3
  max_new_tokens: 48
  generate: [test]
