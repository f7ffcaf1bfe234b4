# LLaMA-Factory's own command line, on the synthetic corpus. With the packages of
# requirements.txt on PATH, first give `python3 make_data.py` in this folder.
name: llama-factory
command:
  - llamafactory-cli
  - train
  - sft.yaml
  - model_name_or_path={model}
  - use_dora={dora}
  - learning_rate={lr}
  - seed={seed}
  - output_dir=${ABLATE_DIR}
collect: trainer
metric: loss
repeats: 3

settings:
  model: HuggingFaceTB/SmolLM2-135M-Instruct

axes:
  dora: [false, true]
  lr: [0.0001, 0.001]

timeout: 1h
