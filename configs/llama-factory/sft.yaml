# What all runs share, in LLaMA-Factory's own keys.
stage: sft
do_train: true
finetuning_type: lora
lora_target: all
template: default

dataset_dir: data
dataset: train
# These are logged as eval_validation_loss and eval_test_loss.
eval_dataset: validation,test
eval_on_each_dataset: true
cutoff_len: 128

per_device_train_batch_size: 4
num_train_epochs: 2
logging_steps: 2
eval_strategy: epoch
save_strategy: epoch
save_total_limit: 1
report_to: none
