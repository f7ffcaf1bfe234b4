-- Links for readers, links that are withdrawn, and what each rater was shown.
SET LOCAL search_path = ablate_private;

CREATE TABLE reader (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- Null for every study.
  study_id bigint REFERENCES study ON DELETE CASCADE,
  name text NOT NULL,
  -- The secret in the reader's link.
  key text NOT NULL UNIQUE,
  withdrawn_at timestamptz
);
CREATE UNIQUE INDEX one_link_a_reader ON reader (coalesce(study_id, 0), name);

ALTER TABLE rater ADD COLUMN withdrawn_at timestamptz;

-- As the rater was asked it; null if that was not recorded.
ALTER TABLE rating ADD COLUMN question text;
-- Replies with one text but different prompts are shown, and scored, as one of them.
ALTER TABLE rating ADD COLUMN shown_as text;

-- One page as a rater was shown it. Scores name places on it, so it never changes.
CREATE TABLE rating_sheet (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  rater_id bigint NOT NULL REFERENCES rater ON DELETE CASCADE,
  -- When it got its first score.
  saved_at timestamptz,
  task text NOT NULL,
  example text NOT NULL,
  prompts jsonb NOT NULL,
  -- [{name, question}]
  criteria jsonb NOT NULL,
  -- [{output, replies: [as in reply_to_rate]}]
  outputs jsonb NOT NULL
);
CREATE UNIQUE INDEX one_of_each_sheet
  ON rating_sheet (rater_id, md5(criteria::text || outputs::text));

-- The runs whose outputs raters were shown. A row outlives its run and its job.
CREATE TABLE shown_run (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  study_id bigint NOT NULL REFERENCES study ON DELETE CASCADE,
  job_id bigint NOT NULL,
  seed bigint NOT NULL,
  -- The study's version when it was first shown.
  version integer NOT NULL,
  levels jsonb NOT NULL
);
CREATE UNIQUE INDEX shown_run_by_job
  ON shown_run (study_id, job_id, seed, md5(levels::text));
CREATE INDEX shown_run_by_cell ON shown_run USING hash (levels);

CREATE TABLE shown_reply (
  reply text NOT NULL,
  shown_run_id bigint NOT NULL REFERENCES shown_run ON DELETE CASCADE,
  PRIMARY KEY (reply, shown_run_id)
);
CREATE INDEX shown_reply_by_run ON shown_reply (shown_run_id);

-- Ratings so far were of each cell's first seed. One that a later change of the
-- seeds had hidden goes back to the run that has its text.
CREATE TEMPORARY TABLE rated ON COMMIT DROP AS
WITH given AS (
  SELECT DISTINCT study_id, reply, task, example
  FROM rating JOIN rater ON id = rater_id
), source AS (
  SELECT s.id AS study_id, coalesce(held.version, s.version) AS version, g.reply,
    e.input, c.job_id, r.levels, r.seed,
    rank() OVER (PARTITION BY s.id, g.reply ORDER BY r.superseded, NOT r.current,
      array_position(held.seeds, r.seed), r.seed) AS preference
  FROM given g JOIN study s ON s.id = g.study_id
  JOIN study held ON s.id IN (held.id, held.version_of)
  JOIN run r ON r.study_id = held.id
  JOIN chosen_examples c ON (c.run_id, c.task, c.split) = (r.id, g.task, 'test')
  JOIN example e ON (e.job_id, e.task, e.split, e.step, e.example)
    = (c.job_id, c.task, c.split, c.step, g.example)
  WHERE g.reply = md5(jsonb_build_array(e.task, e.example, e.input, e.output)::text))
SELECT * FROM source WHERE preference = 1;

INSERT INTO shown_run (study_id, job_id, seed, version, levels)
SELECT study_id, job_id, seed, min(version), levels FROM rated
GROUP BY study_id, job_id, seed, levels ORDER BY count(*) DESC;

INSERT INTO shown_reply
SELECT DISTINCT reply, id FROM rated JOIN shown_run USING (study_id, job_id, seed, levels);

-- A sheet for each example that a rater has scored, so that they can go back to it.
INSERT INTO rating_sheet (rater_id, saved_at, task, example, prompts, criteria, outputs)
WITH scored AS (
  SELECT rater_id, task, example, reply, output, min(rated_at) AS rated_at
  FROM rating GROUP BY rater_id, task, example, reply, output
), known AS (
  SELECT DISTINCT study_id, reply, input FROM rated)
SELECT rater_id, min(rated_at), task, example,
  to_jsonb(array_remove(ARRAY[input], NULL)), s.criteria,
  jsonb_agg(jsonb_build_object('output', output, 'replies', ARRAY[reply])
    ORDER BY md5(a.key || reply))
FROM scored JOIN rater a ON a.id = rater_id JOIN study s ON s.id = a.study_id
LEFT JOIN known USING (study_id, reply)
GROUP BY rater_id, s.id, task, example, input;

-- The runs whose outputs count. Raters are offered one of each cell: the one that
-- they have already been shown, or else the first seed that has not failed. A run
-- that was shown still counts when another is offered.
CREATE VIEW run_to_rate AS
SELECT study_id, run_id, levels, seed, state, place = 1 AS offered
FROM (
  SELECT r.study_id, r.id AS run_id, r.levels, r.seed, r.state, shown.id AS shown,
    row_number() OVER (PARTITION BY r.study_id, r.levels
      ORDER BY shown.id, array_position(s.seeds, r.seed), r.seed) AS place
  FROM study s JOIN current_run r ON r.study_id = s.id, LATERAL (
    -- By its cell, which a redone run keeps, or by its job, which it keeps when
    -- an axis is added.
    SELECT min(id) AS id FROM (
      SELECT id FROM shown_run p
      WHERE (p.study_id, p.levels, p.seed) = (coalesce(s.version_of, s.id), r.levels, r.seed)
      UNION ALL
      SELECT p.id FROM run_job rj JOIN shown_run p USING (job_id)
      WHERE (rj.run_id, p.study_id, p.seed) = (r.id, coalesce(s.version_of, s.id), r.seed)
    ) AS found) AS shown
  WHERE r.state IN ('queued', 'running', 'succeeded')) AS ranked
WHERE place = 1 OR shown IS NOT NULL;

CREATE OR REPLACE VIEW reply_to_rate AS
SELECT r.study_id, r.run_id, task, e.example, e.input, e.output,
  md5(jsonb_build_array(task, e.example, e.input)::text) AS history,
  md5(jsonb_build_array(task, e.example, e.input, e.output)::text) AS reply,
  e.gold, job_id, r.levels, r.seed, r.offered
FROM run_to_rate r
JOIN chosen_examples c ON c.run_id = r.run_id AND c.split = 'test'
JOIN example e USING (job_id, task, split, step)
WHERE r.state = 'succeeded' AND e.output IS NOT NULL;

CREATE OR REPLACE VIEW ablate.ratings AS
SELECT s.name AS study, p.run_id, a.name AS rater, g.task, g.example, g.output,
  g.criterion, g.score, g.rated_at, g.question,
  to_jsonb(ARRAY(
    SELECT jsonb_build_object('levels', r.levels, 'seed', r.seed, 'version', r.version)
    FROM shown_reply JOIN shown_run r ON r.id = shown_run_id
    WHERE shown_reply.reply = g.reply AND r.study_id = s.id ORDER BY r.id)) AS shown_from
FROM study s JOIN rater a ON a.study_id = s.id
JOIN rating g ON g.rater_id = a.id
LEFT JOIN reply_to_rate p ON (p.study_id, p.reply) = (s.id, g.reply);

COMMENT ON COLUMN ablate.ratings.run_id IS
  'A run that is rated and has this output; null if none has it any more';
COMMENT ON COLUMN ablate.ratings.question IS
  'The criterion as the rater was asked it; null if that was not recorded';
COMMENT ON COLUMN ablate.ratings.shown_from IS
  'The levels, seed and version of each run that had the output when it was shown';
