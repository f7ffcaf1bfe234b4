-- Private tables. Users read the views in the schemas `ablate` and `study`.
SET LOCAL search_path = ablate_private;

CREATE TABLE study (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL UNIQUE,
  file text NOT NULL,
  source text NOT NULL,
  runner text NOT NULL,
  metric text NOT NULL,
  goal text NOT NULL CHECK (goal IN ('max', 'min')),
  margin double precision,
  seeds bigint[] NOT NULL,
  -- [{name, levels: [value], when: {axis: [value]}}], in the file's order.
  axes jsonb NOT NULL,
  tuned_axes text[] NOT NULL,
  by_axes text[] NOT NULL,
  -- [{levels: {axis: value}, reason}], one for each excluded cell.
  excluded jsonb NOT NULL,
  notes text[] NOT NULL,
  -- [{name, question}]: what raters are asked.
  criteria jsonb NOT NULL,
  -- The query behind study.<name>, as last created.
  view_query text,
  created_at timestamptz NOT NULL DEFAULT now(),
  queued_at timestamptz NOT NULL DEFAULT now()
);

-- Here and in `job`, what reports scan comes first, and what is long comes last.
CREATE TABLE run (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  study_id bigint NOT NULL REFERENCES study ON DELETE CASCADE,
  seed bigint NOT NULL,
  -- False once the study file no longer has this run.
  current boolean NOT NULL DEFAULT true,
  -- Why it was cancelled; null unless it was.
  cancelled text,
  levels jsonb NOT NULL,
  -- A digest of the levels and the seed.
  key text NOT NULL,
  settings jsonb NOT NULL,
  UNIQUE (study_id, key)
);

CREATE TABLE input_set (
  digest text PRIMARY KEY,
  files jsonb NOT NULL
);

-- What the payloads of many jobs contain.
CREATE TABLE payload_part (
  digest text PRIMARY KEY,
  content jsonb NOT NULL
);

CREATE TABLE job (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- The number of its latest attempt, which is the accepted one.
  attempt integer NOT NULL DEFAULT 0,
  scored boolean NOT NULL,
  -- `cancelled` means that no run wants it.
  state text NOT NULL DEFAULT 'queued' CHECK (state IN (
    'queued', 'running', 'succeeded', 'diverged', 'out_of_memory', 'timed_out',
    'failed', 'cancelled')),
  error text,
  kind text NOT NULL,
  -- Tells it from its run's other jobs of that kind; may be empty.
  subject text NOT NULL DEFAULT '',
  input_sets text[] NOT NULL,
  needs text[] NOT NULL,
  -- Null where the study leaves the choice to the worker.
  cpus integer CHECK (cpus > 0),
  gpus integer CHECK (gpus >= 0),
  -- Where the built-in runner may compute; empty for a command.
  device text NOT NULL CHECK (device IN ('', 'auto', 'cpu', 'cuda')),
  memory bigint NOT NULL,
  -- An estimate is of the device's memory; what the study states, of the host's.
  memory_estimated boolean NOT NULL,
  precision text NOT NULL,
  work double precision NOT NULL,
  place bigint NOT NULL,
  retries integer NOT NULL,
  retries_used integer NOT NULL DEFAULT 0,
  -- The Slurm job that was submitted to run it, until that ends.
  slurm_id text,
  -- The value of `attempt` at that submission.
  slurm_after integer,
  finished_at timestamptz,
  key text NOT NULL UNIQUE,
  -- How to start it: see Launch in harness/planning/submission.h.
  launch jsonb NOT NULL,
  -- Merged into its payload, in order, when it is claimed.
  parts text[] NOT NULL
);
CREATE INDEX job_queue ON job (place) WHERE state = 'queued';
CREATE INDEX job_in_slurm ON job (slurm_id) WHERE slurm_id IS NOT NULL;
CREATE SEQUENCE queue_place;

CREATE TABLE run_job (
  run_id bigint NOT NULL REFERENCES run ON DELETE CASCADE,
  job_id bigint NOT NULL REFERENCES job,
  -- Whether the finished job has been read under this study's metric and goal.
  settled boolean NOT NULL DEFAULT false,
  -- The best validation step, if scores carry steps.
  step bigint,
  -- Set if the job ended well but its primary score is absent or not finite.
  flaw text CHECK (flaw IN ('failed', 'diverged')),
  flaw_cause text,
  PRIMARY KEY (run_id, job_id)
);
CREATE INDEX run_job_by_job ON run_job (job_id);

CREATE TABLE worker (
  id text PRIMARY KEY,
  host text NOT NULL,
  pid integer NOT NULL,
  -- Workers with the same pool draw on the same cores, memory and GPUs.
  pool text NOT NULL,
  cpus integer NOT NULL,
  memory bigint NOT NULL,
  -- [{id, lacks: [precision]}]
  gpus jsonb NOT NULL,
  -- Why the built-in runner cannot use them, if it cannot.
  gpu_fault text,
  -- Null unless the user chose the number of slots.
  slots integer,
  only_study bigint,
  only_job bigint,
  lease interval NOT NULL,
  heartbeat_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE attempt (
  job_id bigint NOT NULL REFERENCES job ON DELETE CASCADE,
  number integer NOT NULL,
  state text NOT NULL DEFAULT 'running' CHECK (state IN (
    'running', 'succeeded', 'diverged', 'out_of_memory', 'timed_out', 'failed',
    'cancelled', 'interrupted', 'lost')),
  worker_id text,
  host text,
  cpus integer NOT NULL DEFAULT 0,
  gpus text[] NOT NULL DEFAULT '{}',
  -- Set aside for it on the host.
  memory bigint NOT NULL DEFAULT 0,
  started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  -- The last time that its worker vouched for it.
  alive_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  finished_at timestamptz,
  peak_memory bigint,
  error text,
  warning text,
  log_tail text,
  -- Versions, git state, and what the runner's `facts` events said.
  facts jsonb NOT NULL DEFAULT '{}',
  -- How far its events file is stored. Once sealed, no more of it is taken.
  events_offset bigint NOT NULL DEFAULT 0,
  sealed boolean NOT NULL DEFAULT false,
  PRIMARY KEY (job_id, number),
  CHECK ((state = 'running') = (finished_at IS NULL))
);
CREATE UNIQUE INDEX one_running_attempt ON attempt (job_id)
  WHERE state = 'running';
CREATE INDEX attempt_by_end ON attempt (finished_at);

-- No foreign key: checking one for each row would halve the rate of logging.
CREATE TABLE point (
  job_id bigint NOT NULL,
  step bigint NOT NULL,
  value double precision NOT NULL,
  logged_at timestamptz NOT NULL DEFAULT now(),
  attempt integer NOT NULL,
  metric text COLLATE "C" NOT NULL
);
CREATE INDEX point_curve ON point (job_id, metric, step);

-- The step of a score or example that carries none: later than any other.
CREATE FUNCTION final_step() RETURNS bigint LANGUAGE sql IMMUTABLE
  RETURN 9223372036854775807;

CREATE TABLE score (
  job_id bigint NOT NULL REFERENCES job ON DELETE CASCADE,
  task text NOT NULL,
  split text NOT NULL,
  metric text NOT NULL,
  step bigint NOT NULL,
  value double precision NOT NULL,
  attempt integer NOT NULL,
  PRIMARY KEY (job_id, task, split, metric, step)
);

CREATE TABLE example (
  job_id bigint NOT NULL REFERENCES job ON DELETE CASCADE,
  task text NOT NULL,
  split text NOT NULL,
  step bigint NOT NULL,
  example text NOT NULL,
  counts jsonb NOT NULL,
  input text,
  output text,
  gold text,
  attempt integer NOT NULL,
  PRIMARY KEY (job_id, task, split, step, example)
);

-- The scores that a finished job gives a run. They belong to the pair, because
-- studies that share a job may choose its step by different metrics.
CREATE TABLE chosen_score (
  run_id bigint NOT NULL,
  job_id bigint NOT NULL,
  task text NOT NULL,
  split text NOT NULL,
  metric text NOT NULL,
  value double precision NOT NULL,
  -- Some of the run's other tasks lack this metric, so it has no overall score.
  partial boolean NOT NULL DEFAULT false,
  PRIMARY KEY (run_id, job_id, task, split, metric),
  FOREIGN KEY (run_id, job_id) REFERENCES run_job ON DELETE CASCADE
);

-- Likewise, the step whose examples are the run's.
CREATE TABLE chosen_examples (
  run_id bigint NOT NULL,
  job_id bigint NOT NULL,
  task text NOT NULL,
  split text NOT NULL,
  step bigint NOT NULL,
  PRIMARY KEY (run_id, job_id, task, split),
  FOREIGN KEY (run_id, job_id) REFERENCES run_job ON DELETE CASCADE
);
