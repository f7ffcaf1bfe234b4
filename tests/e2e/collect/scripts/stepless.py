"""Logs a score after each epoch, and never says which step it is."""

import mlflow

for score in (0.5, 0.75, 0.625):
    mlflow.log_metric("val_f1", score)
