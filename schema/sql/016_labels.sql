SET LOCAL search_path = ablate_private;

-- Labels change no result, so they belong to no version: earlier versions are
-- shown with those of the study as it is now.
ALTER TABLE study
  ADD COLUMN labels jsonb NOT NULL DEFAULT '{}',
  -- As last read from the study file. They replace `labels` only when they
  -- change, so that those given with `report --labels` last until then.
  ADD COLUMN labels_in_file jsonb NOT NULL DEFAULT '{}';
