#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

using ClaimRace = ShellStudy;

TEST_F(ClaimRace, AClaimThatWaitedForTheQueueSeesWhatWasStoredMeanwhile) {
  trainer(
      "[ $attempt = 2 ] || { train 5 0; mark saved; wait_for never; }; train "
      "10 0; score 0.5");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto paused = start({"worker", "--slots", "1"});
  ASSERT_TRUE(wait_for_marks("saved"));
  ASSERT_TRUE(wait_for_value("SELECT count(*) FROM ablate.curves", 5));
  paused->signal(SIGSTOP);
  const auto successor = start({"worker", "--slots", "1", "--until-idle"});
  // Once the successor's claim is waiting, store the first point and lose the
  // attempt.
  must({"sql", "--write", R"sql(
      SET search_path = ablate_private;
      UPDATE attempt SET events_offset = 0; DELETE FROM point; COMMIT;
      SELECT lock_queue();
      DO $$ BEGIN
        WHILE NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted) LOOP
          PERFORM pg_sleep(0.05);
        END LOOP;
      END $$;
      SELECT ingest(1, 1, 1, length('{"step": 1, "metrics": {"loss": 1}} '),
                    '{loss}', '{1}', '{1}', '[]', '[]', '{}');
      SELECT finish(1, 1, 'lost', 'test', false, NULL, '', NULL, '[]'))sql"});
  EXPECT_TRUE(successor->wait().exit.succeeded());
  EXPECT_EQ(runs_with_whole_curves(10), 1);
}

}  // namespace
}  // namespace ablate::testing
