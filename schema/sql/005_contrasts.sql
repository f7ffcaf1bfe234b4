-- The verdicts of each study's latest report.
SET LOCAL search_path = ablate_private;

CREATE TABLE contrast (
  study_id bigint NOT NULL REFERENCES study ON DELETE CASCADE,
  place integer NOT NULL,
  axis text NOT NULL,
  level jsonb NOT NULL,
  baseline jsonb NOT NULL,
  "within" jsonb NOT NULL,
  delta double precision,
  low double precision,
  high double precision,
  p_adjusted double precision,
  verdict text NOT NULL
    CHECK (verdict IN ('better', 'worse', 'equivalent', 'inconclusive')),
  provisional boolean NOT NULL,
  pairs integer NOT NULL,
  pairs_missing integer NOT NULL,
  split text NOT NULL,
  computed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (study_id, place)
);

CREATE VIEW ablate.contrasts AS
SELECT s.name AS study, axis, level, baseline, "within", delta, low, high,
  p_adjusted, verdict, provisional, pairs, pairs_missing, split, computed_at
FROM study s JOIN contrast c ON c.study_id = s.id
ORDER BY s.name, c.place;

COMMENT ON VIEW ablate.contrasts IS
  'One row per comparison of two levels, as last computed by run or report';
COMMENT ON COLUMN ablate.contrasts.study IS 'The study''s name';
COMMENT ON COLUMN ablate.contrasts.axis IS 'The axis whose levels are compared';
COMMENT ON COLUMN ablate.contrasts.level IS
  'The level being judged, as JSON; level ->> 0 is its text';
COMMENT ON COLUMN ablate.contrasts.baseline IS
  'The level that it is judged against, as JSON';
COMMENT ON COLUMN ablate.contrasts."within" IS 'The level of each `by` axis';
COMMENT ON COLUMN ablate.contrasts.delta IS
  'Level minus baseline on the primary metric, averaged over matched pairs';
COMMENT ON COLUMN ablate.contrasts.low IS 'The lower end of the 95% interval';
COMMENT ON COLUMN ablate.contrasts.high IS 'The upper end of the 95% interval';
COMMENT ON COLUMN ablate.contrasts.p_adjusted IS
  'The p-value after Holm''s correction within the axis';
COMMENT ON COLUMN ablate.contrasts.verdict IS
  'better, worse, equivalent or inconclusive';
COMMENT ON COLUMN ablate.contrasts.provisional IS
  'Whether it rests on fewer than three seeds';
COMMENT ON COLUMN ablate.contrasts.pairs IS
  'Settings of the other axes with a result on both sides';
COMMENT ON COLUMN ablate.contrasts.pairs_missing IS
  'Settings of the other axes where a side has no result';
COMMENT ON COLUMN ablate.contrasts.split IS
  'test; or validation, if the study has no test scores';
COMMENT ON COLUMN ablate.contrasts.computed_at IS 'When the report was made';

-- As much of an example's text as a page shows. The views have all of it.
CREATE FUNCTION excerpt(p_text text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN length(p_text) > 4000 THEN left(p_text, 4000) || '...'
            ELSE p_text END;

-- Null unless the runner reported a number under that name.
CREATE FUNCTION numeric_fact(p_facts jsonb, p_name text) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE jsonb_typeof(p_facts -> p_name)
  WHEN 'number' THEN (p_facts -> p_name)::double precision END;
