-- A command's evaluation; what an attempt wrote, used and ran with; `on_end`.
SET LOCAL search_path = ablate_private;

ALTER FUNCTION settle RENAME TO settle_job;

-- Where a run's training and its evaluation both report a metric on a split, only
-- the evaluation's counts, so that no mean over tasks mixes the two. A split's
-- examples are those behind its primary score, or else the evaluation's.
CREATE FUNCTION join_evaluation(p_run bigint, p_training bigint, p_evaluation bigint)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  wanted text := (SELECT metric FROM run r JOIN study s ON s.id = r.study_id WHERE r.id = p_run);
BEGIN
  DELETE FROM chosen_score WHERE (run_id, job_id) = (p_run, p_training) AND (split, metric) IN (
    SELECT split, metric FROM chosen_score WHERE (run_id, job_id) = (p_run, p_evaluation));
  UPDATE chosen_score c SET partial = counted.partial FROM (
    SELECT split, metric, count(*) < max(count(*)) OVER (PARTITION BY job_id, split) AS partial
    FROM chosen_score WHERE run_id = p_run GROUP BY job_id, split, metric) AS counted
  WHERE (c.run_id, c.split, c.metric) = (p_run, counted.split, counted.metric);
  DELETE FROM chosen_examples WHERE run_id = p_run AND (split, job_id) NOT IN (
    SELECT DISTINCT ON (split) split, job_id FROM chosen_examples e WHERE run_id = p_run
    ORDER BY split, EXISTS (
      SELECT FROM chosen_score
      WHERE (run_id, job_id, split, metric) = (p_run, e.job_id, e.split, wanted)) DESC,
      job_id = p_evaluation DESC);
  UPDATE run_job SET flaw = NULL, flaw_cause = NULL
  WHERE (run_id, job_id, flaw) = (p_run, p_evaluation, 'failed')
    AND EXISTS (SELECT FROM score WHERE job_id = p_evaluation)
    AND EXISTS (SELECT FROM chosen_score
                WHERE run_id = p_run AND metric = wanted AND split IN ('validation', 'test'));
END $$;

-- Chooses what a job that ended well gives one run. A command that has an
-- evaluation need not report the primary score itself.
CREATE FUNCTION settle(p_run bigint, p_job bigint) RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  pair record;
BEGIN
  SELECT min(id) FILTER (WHERE kind = 'command') AS training,
    min(id) FILTER (WHERE kind = 'evaluate') AS evaluation,
    bool_and(state = 'succeeded' OR id = p_job) AS both_ended
  INTO pair FROM run_job, LATERAL (SELECT id, kind, state FROM job WHERE id = job_id LIMIT 1) AS j
  WHERE run_id = p_run;
  IF pair.training IS NULL OR pair.evaluation IS NULL THEN
    PERFORM settle_job(p_run, p_job);
    RETURN;
  END IF;
  PERFORM settle_job(p_run, pair.training);
  UPDATE run_job SET flaw = NULL, flaw_cause = NULL
  WHERE (run_id, job_id, flaw) = (p_run, pair.training, 'failed');
  IF pair.both_ended OR p_job = pair.evaluation THEN
    PERFORM settle_job(p_run, pair.evaluation);
    PERFORM join_evaluation(p_run, pair.training, pair.evaluation);
  END IF;
END $$;

-- What a job's latest attempt left: [{path, bytes, modified, link}].
CREATE TABLE job_files (
  job_id bigint PRIMARY KEY REFERENCES job ON DELETE CASCADE,
  attempt integer NOT NULL,
  folder text NOT NULL,
  -- False if there were more than are listed.
  complete boolean NOT NULL,
  files jsonb NOT NULL
);

CREATE TABLE usage_sample (
  job_id bigint NOT NULL,
  attempt integer NOT NULL,
  -- Empty for the host.
  gpu text NOT NULL,
  seconds double precision NOT NULL,
  -- Of the host, in cores; of a GPU, from 0 to 1.
  busy double precision,
  memory bigint,
  PRIMARY KEY (job_id, attempt, gpu, seconds),
  FOREIGN KEY (job_id, attempt) REFERENCES attempt ON DELETE CASCADE
);

-- Most attempts have the same: [{package, version, source, location, imported}].
CREATE TABLE package_set (
  digest text PRIMARY KEY,
  packages jsonb NOT NULL
);
ALTER TABLE attempt ADD COLUMN package_set text;

CREATE TABLE end_hook (
  study_id bigint PRIMARY KEY REFERENCES study ON DELETE CASCADE,
  command jsonb NOT NULL,
  directory text NOT NULL,
  -- The user who submitted it.
  uid bigint NOT NULL,
  -- It is to run when the study next has no job left.
  armed boolean NOT NULL DEFAULT true,
  -- Chosen by the process that took it, which can thus ask again after an outage.
  claim text,
  -- How its last run went wrong, if it did.
  error text
);

CREATE FUNCTION has_jobs_left(p_study bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM attempt JOIN wanted_job USING (job_id) WHERE state = 'running' AND study_id = p_study
  ) OR EXISTS (
    SELECT FROM wanted_job JOIN job j ON j.id = job_id
    WHERE study_id = p_study AND state = 'queued' AND NOT EXISTS (
      SELECT FROM job WHERE key = ANY (j.needs) AND state <> 'succeeded'));
END $$;

CREATE FUNCTION claim_end_hook(p_study bigint, p_claim text) RETURNS boolean
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM lock_queue();
  UPDATE end_hook SET armed = false, claim = p_claim, error = NULL
  WHERE study_id = p_study AND armed AND NOT has_jobs_left(study_id);
  RETURN EXISTS (SELECT FROM end_hook WHERE (study_id, claim) = (p_study, p_claim));
END $$;

CREATE FUNCTION arm_end_hook() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE end_hook SET armed = true WHERE study_id = new.id AND NOT armed AND has_jobs_left(study_id);
  RETURN NULL;
END $$;

-- Whatever queues a study's runs sets `queued_at`. Deferred, so that it sees them.
CREATE CONSTRAINT TRIGGER arm_end_hooks AFTER UPDATE OF queued_at ON study
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION arm_end_hook();

CREATE VIEW shown_job AS
SELECT s.name AS study, r.id AS run_id, rj.job_id
FROM study s JOIN run r ON r.study_id = s.id AND r.current JOIN run_job rj ON rj.run_id = r.id
WHERE s.version_of IS NULL;

CREATE VIEW ablate.files AS
SELECT study, run_id, job_id, f.attempt, path, bytes, to_timestamp(modified) AS modified_at, link,
  folder, complete
FROM shown_job JOIN job_files f USING (job_id)
JOIN job j ON (j.id, j.attempt) = (job_id, f.attempt) AND j.attempt > j.discarded_attempts,
  jsonb_to_recordset(files) AS file (path text, bytes bigint, modified bigint, link text);

CREATE VIEW ablate.usage AS
SELECT study, run_id, job_id, attempt, seconds, busy AS cpus, memory
FROM shown_job JOIN usage_sample USING (job_id) WHERE gpu = '';

CREATE VIEW ablate.gpu_usage AS
SELECT study, run_id, job_id, attempt, seconds, gpu, busy AS utilization, memory
FROM shown_job JOIN usage_sample USING (job_id) WHERE gpu <> '';

CREATE VIEW attempt_package AS
SELECT job_id, number AS attempt, p.*
FROM attempt JOIN package_set ON digest = package_set, jsonb_to_recordset(packages) AS p (
  package text, version text, source text, location text, imported boolean);

CREATE VIEW ablate.packages AS
SELECT study, run_id, p.* FROM shown_job JOIN attempt_package p USING (job_id);

COMMENT ON VIEW ablate.files IS 'One row per file that a run''s job left';
COMMENT ON VIEW ablate.usage IS 'One row per sample of an attempt''s use of CPU and memory';
COMMENT ON VIEW ablate.gpu_usage IS 'One row per sample of an attempt''s use of a GPU';
COMMENT ON VIEW ablate.packages IS 'One row per package that an attempt ran with';

DO $$
DECLARE
  target record;
BEGIN
  FOR target IN
    SELECT c.table_name, c.column_name, meaning.text
    FROM information_schema.columns c JOIN (VALUES
      ('study', 'The study''s name'),
      ('run_id', 'The run: one cell of the grid with one seed'),
      ('job_id', 'The unit of work; runs and studies may share one'),
      ('attempt', 'The attempt''s number within its job, from 1'),
      ('path', 'Within the folder: saved/ is $ABLATE_DIR, and work/ is the project'),
      ('bytes', 'Its size; null for a link'),
      ('modified_at', 'When it was last written'),
      ('link', 'Where it leads, if it is a symbolic link'),
      ('folder', 'The attempt''s folder, as its worker saw it'),
      ('complete', 'False if the job left more files than are listed'),
      ('seconds', 'Since the attempt''s command started'),
      ('cpus', 'The cores that its processes kept busy since the sample before'),
      ('usage.memory', 'The resident memory of its processes, in bytes'),
      ('gpu', 'The card''s UUID'),
      ('utilization', 'The share of time in which the card ran a kernel of any job, from 0 to 1'),
      ('gpu_usage.memory', 'In bytes; null on a shared card that does not say whose it is'),
      ('package', 'Its name'),
      ('version', 'Its version'),
      ('source', 'python for a distribution, conda, or interpreter'),
      ('location', 'Where it is installed'),
      ('imported', 'Whether the attempt loaded it; null for conda')
    ) AS meaning (name, text)
      ON meaning.name IN (c.column_name, c.table_name || '.' || c.column_name)
    WHERE c.table_schema = 'ablate' AND c.table_name IN ('files', 'usage', 'gpu_usage', 'packages')
  LOOP
    EXECUTE format('COMMENT ON COLUMN ablate.%I.%I IS %L',
      target.table_name, target.column_name, target.text);
  END LOOP;
END $$;
