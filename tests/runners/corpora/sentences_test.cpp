#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "common/files.h"
#include "common/tables/lines.h"
#include "common/text.h"
#include "runners/tasks/tagging/metrics/entities.h"
#include "runners/tasks/tagging/readers/lexicon.h"
#include "tests/runners/corpora/gzip.h"
#include "tests/runners/corpora/reading.h"
#include "tests/support/chance.h"
#include "tests/support/files.h"

namespace ablate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<Tag> tags_of(std::string_view line) {
  std::vector<Tag> tags;
  for (const auto word : columns_of(line))
    tags.push_back(Tag::parse(word).value());
  return tags;
}

class Sentences : public ::testing::Test {
 protected:
  /// Each with its entities marked.
  std::vector<std::string> marked(std::string_view content,
                                  const SentenceReading& reading = {},
                                  const std::string& name = "a") {
    auto corpus = read_sentences(scratch.write(name, content), reading);
    notes = corpus.notes;
    std::vector<std::string> all;
    all.reserve(corpus.documents.size());
    for (const auto& one : corpus.documents)
      all.push_back(marked_text(one.text, one.entities));
    return all;
  }

  std::string fault(std::string_view content) {
    return error_of([&] { marked(content); })
        .substr(scratch.path().string().size() + 1);
  }

  ScratchFolder scratch;
  std::vector<std::string> notes;
};

TEST(Tags, AnIllFormedRunIsNoEntityUnlessScoringIsLenient) {
  EXPECT_THAT(entities_in(tags_of("B-LOC E-ORG"), {}), ElementsAre());
  EXPECT_THAT(entities_in(tags_of("B-LOC E-ORG"), {.lenient = true}),
              ElementsAre(Entity{0, 1, "LOC"}, Entity{1, 2, "ORG"}));
  EntityScorer scorer;
  scorer.add(entities_in(tags_of("B-X M-X E-X"), {}),
             entities_in(tags_of("B-X M-X M-X"), {}));
  EXPECT_EQ(scorer.totals(), (Counts{{"tp", 0}, {"fp", 0}, {"fn", 1}}));
  EXPECT_THAT(
      entities_in(tags_of("I-X B-X I-X B-X O I-X"), {.marks_ends = false}),
      ElementsAre(Entity{1, 3, "X"}, Entity{3, 4, "X"}));
}

TEST(Tags, AnyTagsGiveEntitiesThatAreWrittenWellFormedAndReadBack) {
  Chance chance(1);
  const auto choices = tags_of("O B-X I-X E-X S-X B-Y I-Y E-Y S-Y");
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Tag> tags(1 + chance.below(8));
    for (auto& tag : tags) tag = chance.one_of(choices);
    const auto lenient = entities_in(tags, {.lenient = true});
    EXPECT_TRUE(std::ranges::includes(lenient, entities_in(tags, {})));
    for (const bool marks_ends : {true, false}) {
      auto written = tags_for(lenient, tags.size(), marks_ends);
      EXPECT_EQ(entities_in(written, {marks_ends}), lenient);
      written.emplace_back();
      Tag before;
      for (const auto& tag : written)
        EXPECT_TRUE(
            TagRules{marks_ends}.allow(std::exchange(before, tag), tag));
    }
  }
}

TEST_F(Sentences, EverySchemeAndFormatGivesTheSameEntities) {
  for (
      const char* content : {
          "张 B-PER\n三 I-PER\n在 O\n京 B-LOC\n\n是 O\n",
          "张 B-PER\n三 E-PER\n在 O\n京 S-LOC\n\n\n是 O",
          "\xEF\xBB\xBF-DOCSTART- -X- "
          "O\r\n\r\n张\tnr\tB-PER\r\n三\tnr\tL-PER\r\n在\tp\tO "
          "\r\n京\tns\tU-LOC\r\n \r\n是\tv\tO\r\n",
          R"({"text": ["张", "三", "在", "京"], "label": ["B-PER", "E-PER", "O", "S-LOC"]})"
          "\n"
          R"({"text": "是", "label": ["O"]})",
          R"({"text": "张三在京", "entities": [{"start": 3, "end": 4, "type": "LOC"}, {"start": 0, "end": 2, "type": "PER"}]})"
          "\n"
          R"({"text": "是", "entities": []})",
      }) {
    EXPECT_THAT(marked(content), ElementsAre("⟦PER: 张三⟧在⟦LOC: 京⟧", "是"))
        << content;
  }
  EXPECT_THAT(marked("New B-LOC\nYork M-LOC\nCity E-LOC\nsleeps O\n"),
              ElementsAre("⟦LOC: New York City⟧ sleeps"));
}

TEST_F(Sentences, TablesAndTheExportsOfAnnotationToolsGiveTheSameEntities) {
  const auto files = source_folder() / "tests/runners/corpora/files";
  for (
      const auto& [name, content] : Cases{
          {"a", R"({"text": "Ann ran", "label": [[0, 3, "PER"]]})"},
          {"a",
           R"({"text": "Ann ran", "entities": [{"start_offset": 0, "end_offset": 3, "label": "PER"}]})"},
          {"a",
           R"({"text": "Ann ran", "tokens": [{"text": "Ann"}], "spans": [{"start": 0, "end": 3, "label": "PER"}]})"},
          {"a", R"(["Ann ran", {"entities": [[0, 3, "PER"]]}])"},
          {"a",
           R"([{"data": {"text": "Ann ran"}, "annotations": [{"result": [{"value":)"
           R"( {"start": 0, "end": 3, "labels": ["PER"]}}]}]}])"},
          {"a", R"([{"tokens": ["Ann", "ran"], "tags": ["B-PER", "O"]}])"},
          {"a.csv", "word,tag\nAnn,B-PER\nran,O\n"},
          {"a.tsv", "Word\tTag\nAnn\tB-PER\nran\tO\n"},
          {"a.tsv", "Ann\tB-PER\nran\tO\n"},
          {"a.csv", "tokens,tags\nAnn ran,B-PER O\n"},
          {"a.csv", "tokens,tags\n\"['Ann', 'ran']\",['B-PER' 'O']\n"},
          {"a.gz", read_file(write_gzip(scratch / "b", "Ann B-PER\nran O\n"))},
          {"a.parquet", read_file(files / "tags.parquet")}}) {
    EXPECT_THAT(marked(content, {}, name), ElementsAre("⟦PER: Ann⟧ ran"))
        << content;
    EXPECT_THAT(notes, ElementsAre()) << content;
  }
  for (const char* content :
       {"word,tag\nAnn,B-PER\nran,O\n,\nNA,O\n",
        "Sentence ID,word,tag\n1,Ann,B-PER\n1,ran,O\n2,NA,O\n",
        "Sentence #,Word,Tag\nS1,Ann,B-PER\n,ran,O\nS2,NA,O\n"}) {
    EXPECT_THAT(marked(content, {}, "a.csv"),
                ElementsAre("⟦PER: Ann⟧ ran", "NA"));
  }
}

TEST_F(Sentences, WhatIsDroppedOrTrimmedIsCounted) {
  const auto expect = [&](const std::string& content, const char* sentence,
                          const char* note) {
    EXPECT_THAT(marked(content), ElementsAre(sentence));
    EXPECT_THAT(notes, ElementsAre(HasSubstr(note)));
  };
  expect(R"({"text": "Ann ran", "entities": [[0, 4, "X"]]})", "⟦X: Ann⟧ ran",
         "entities lose the spaces at their ends: 1 (1)");
  expect(R"({"text": "Anna", "entities": [[0, 3, "X"]]})", "⟦X: Ann⟧a",
         "inside a word are scored, but cannot be learned or found: 1");
  expect("张0 B-X\n三1 I-X\n70 O\n", "⟦X: 张三⟧7",
         "position digit that each one has: 3");
  expect("# id = 4\n# text = # vitamin B\n# O\nvitamin B-X\n", "# ⟦X: vitamin⟧",
         "comments are passed over: 2 (line 1, line 2)");
  expect(
      "{\"text\": [\"Ann\"], \"label\": [\"O\"]}\n{\"text\": [], \"label\": "
      "[]}",
      "Ann", "empty sentences are left out: 1 (2)");
  const std::string document = "4|t|Gout\n4\t0\t4\tGout\tX\tD1\n\n";
  expect(document + document, "⟦X: Gout⟧",
         "repeated documents are read once: 1 (4)");
  EXPECT_THAT(marked("A1 O\nB2 O\n"), ElementsAre("A1 B2"));
}

TEST_F(Sentences, NumbersForTagsAndOtherColumnsNeedTheirSettings) {
  constexpr auto kNumbered =
      R"({"tokens": ["Ann", "ran"], "ner_tags": [1, 0]})";
  EXPECT_THAT(fault(kNumbered),
              HasSubstr("a:1: the tag 1 is a number; set tag_names"));
  EXPECT_THAT(marked(kNumbered, {.tag_names = {"O", "B-X"}}),
              ElementsAre("⟦X: Ann⟧ ran"));
  constexpr auto kWide = "# sent_id = 1\n1\tAnn\tB-X\t-\n2\tran\tO\t-\n";
  EXPECT_THAT(fault(kWide), HasSubstr("set tag_column"));
  EXPECT_THAT(marked(kWide, {.token_column = "2", .tag_column = "3"}),
              ElementsAre("⟦X: Ann⟧ ran"));
}

TEST_F(Sentences, ALexiconMayHaveAWordThatIsNotUtf8ButNotMany) {
  const auto sentences =
      read_sentences(scratch.write("a", "Ann O\n")).documents;
  const Lexicon lexicon(scratch.write("b", "2 2\n\xE5\xA4 1 2\nann 3 4\n"),
                        true, sentences);
  EXPECT_EQ(lexicon.words_of(sentences[0], 1)[0].at(0)->spelling, "ann");
  EXPECT_THAT(lexicon.notes(), ElementsAre(HasSubstr("left out: 1 (line 2)")));
  EXPECT_THAT(error_of([&] {
                Lexicon(scratch.write("b", "ann\n\xB1\n\xB2\n\xB3\n"), false,
                        sentences);
              }),
              HasSubstr("b:4: it is not UTF-8"));
}

TEST_F(Sentences, ColumnsAreNeverMisreadInSilence) {
  for (const char* content :
       {"New York\tB-LOC\nsleeps\tO\t\n",
        "New B-LOC\r\r\nYork I-LOC\r\r\nsleeps O\r\r\n"}) {
    EXPECT_THAT(marked(content), ElementsAre("⟦LOC: New York⟧ sleeps"))
        << content;
  }
  EXPECT_THAT(marked("Ann B-PER\r\rran O\r"), ElementsAre("⟦PER: Ann⟧", "ran"));
  EXPECT_THAT(fault("a O\r\r\rb\r"), HasSubstr("a:4: expected a token"));
  EXPECT_THAT(fault("1\tAnn\tB-PER\n2\tran\tO\n\n1\tNo\tO\n"),
              HasSubstr("a:1: the first column numbers the tokens"));
  EXPECT_THAT(
      marked("Ann B-PER\nran O\n", {.role = SentenceReading::kUntagged}),
      ElementsAre("Ann ran"));
  EXPECT_THAT(
      marked("Take type O\nAnn ran\n", {.role = SentenceReading::kUntagged}),
      ElementsAre("Take type O", "Ann ran"));
  marked("Ann B-PER\n\nBob S-PER\n", {.role = SentenceReading::kPredicted});
  EXPECT_THAT(notes,
              ElementsAre(HasSubstr(
                  "1 of its 2 runs of tags are no whole entity in BIOES")));
}

TEST_F(Sentences, OffsetsFindTheirWordsOrAreReported) {
  // The spaces are counted by the offsets, or were added after them.
  for (const char* content :
       {"7|t|Über rash\n7|a|No fever\n7\t5\t9\trash\tD\n7\t13\t18\tfever\tD\n",
        "7|t| Über rash  \n7|a| No "
        "fever\n7\t6\t10\trash\tD\n7\t17\t22\tfever\tD\n",
        "7|t|Über rash \n7|a|No fever "
        "\n7\t5\t9\trash\tD\n7\t13\t18\tfever\tD\n"}) {
    EXPECT_THAT(marked(content), ElementsAre("Über ⟦D: rash⟧ No ⟦D: fever⟧"))
        << content;
    EXPECT_THAT(notes, ElementsAre());
  }
  marked(
      "7|t|a b c "
      "d\n7\t0\t1\ta\tD\n7\t2\t3\tb\tD\n7\t4\t5\tc\tD\n7\t6\t7\te\tD\n");
  EXPECT_THAT(
      notes,
      ElementsAre(HasSubstr("has other text at the offsets of 'e' in 7")));
  EXPECT_THAT(
      fault(
          R"({"text": "张三在", "entities": [{"start": 0, "end": 1, "type": "PER", "text": "张三"}]})"),
      HasSubstr("a:1: from 0 to 1 the text has '张', not '张三'"));
}

TEST_F(Sentences, AFaultNamesItsLineAndCause) {
  EXPECT_EQ(fault("a O\nb\n"),
            "a:2: expected a token and its tag, separated by a space or a tab");
  EXPECT_THAT(fault("a O\nB-PER Bob\n"), HasSubstr("a:2: 'Bob' is not a tag"));
  EXPECT_THAT(fault(R"({"text": ["a", "b"], "label": ["O"]})"),
              HasSubstr("for each of the 2 tokens"));
  EXPECT_THAT(
      fault(
          R"({"text": "ab", "entities": [{"start": 1, "end": 3, "type": "X"}]})"),
      HasSubstr("from 1 to 3 does not fit in its 2 characters"));
  EXPECT_EQ(fault("\n"), "a has no sentences");
}

TEST_F(Sentences, EntitiesThatStartWithIAreNeverDroppedInSilence) {
  constexpr auto kFirstScheme = "Ann I-PER\nmet O\nBob I-PER\n";
  EXPECT_THAT(fault(kFirstScheme), HasSubstr("set `scoring: conlleval`"));
  EXPECT_THAT(marked(kFirstScheme, {.lenient = true}),
              ElementsAre("⟦PER: Ann⟧ met ⟦PER: Bob⟧"));
  marked("Ann B-PER\nand O\nCy B-PER\n\nBob I-PER\n");
  EXPECT_THAT(notes,
              ElementsAre(HasSubstr(
                  "1 of its 3 runs of tags are no whole entity in BIO; the "
                  "first is in the sentence at line 5")));
}

TEST_F(Sentences, ALexiconGivesEachCharacterItsLongestWords) {
  const auto sentences = read_sentences(scratch.write("a", "南京市长江大桥\n"),
                                        {.role = SentenceReading::kUntagged})
                             .documents;
  const auto words = [&](const char* content, bool has_vectors) {
    const Lexicon lexicon(scratch.write("lexicon", content), has_vectors,
                          sentences);
    std::string all;
    for (const auto& covering : lexicon.words_of(sentences[0], 2)) {
      for (const auto* word : covering)
        all +=
            word->spelling +
            (word->vector.empty() ? "," : fmt::format("{},", word->vector[1]));
      all += '|';
    }
    return all;
  };
  EXPECT_EQ(words("南京 9 ns\r\n市\r\n南京市\t3\r\n市长\r\n北京\r\n大桥上\r\n",
                  false),
            "南京市,南京,|南京市,南京,|南京市,市长,|市长,||||");
  EXPECT_EQ(words("南京 2 号\t9\n", false), "|||||||");
  EXPECT_EQ(words("3 2\n北京 bad\n大桥 1 2.5 \n大桥 1 7\n", true),
            "|||||大桥2.5,|大桥2.5,|");
  EXPECT_EQ(words("大桥 1 2.5\n", true), "|||||大桥2.5,|大桥2.5,|");
  EXPECT_THAT(error_of([&] { words("2 2\n大桥 1\n", true); }),
              HasSubstr("lexicon:2: expected a word and 2 finite"));
  EXPECT_THAT(error_of([&] { words("大桥 12 n\n", true); }),
              HasSubstr("set word_list"));
}

TEST_F(Sentences, AListedPhraseKeepsItsOwnNumbers) {
  const auto sentences =
      read_sentences(scratch.write("a",
                                   "type O\n2 O\ndiabetes O\nand O\n"
                                   "lung O\ncancer O\nIL O\n6 O\n"),
                     {})
          .documents;
  for (const char* list :
       {"type 2 diabetes\nlung cancer\nIL 6\nasthma\ngout\n",
        "type 2 diabetes\t7\nlung cancer\t5\nIL 6\t3\n",
        "type 2 diabetes 7 n\nlung cancer\nIL 6 3\nasthma 9 n\n",
        "type 2 diabetes 0.5 1\nlung cancer 1 -2\nIL 6 3 4\n"}) {
    const Lexicon lexicon(scratch.write("lexicon", list), false, sentences);
    std::set<std::string> found;
    for (const auto& covering : lexicon.words_of(sentences[0], 2)) {
      for (const auto* word : covering) found.insert(word->spelling);
    }
    EXPECT_THAT(found, ElementsAre("IL 6", "lung cancer", "type 2 diabetes"))
        << list;
  }
}

TEST(EntityScores, ReproduceConllevalsOwnExample) {
  const auto file = public_data("vectors/conlleval/output.txt");
  if (!file) GTEST_SKIP() << "ABLATE_DATA lacks the vectors";
  std::vector<Tag> gold;
  std::vector<Tag> found;
  LineReader lines(*file);
  while (const auto line = lines.next()) {
    // A blank line ends a sentence, as O does.
    gold.resize(lines.number());
    found.resize(lines.number());
    gold.back() = Tag::parse(columns_of(*line).at(2)).value();
    found.back() = Tag::parse(columns_of(*line).at(3)).value();
  }
  EntityScorer scorer;
  scorer.add(entities_in(gold, {false, true}),
             entities_in(found, {false, true}));
  EXPECT_EQ(scorer.totals(),
            (Counts{{"tp", 371}, {"fp", 539 - 371}, {"fn", 459 - 371}}));
  EXPECT_NEAR(scores_from_counts(scorer.totals()).at("f1"), 0.7435, 5e-5);
  EXPECT_NEAR(scores_from_counts(scorer.by_type().at("ADVP")).at("f1"), 0.5263,
              5e-5);
}

TEST(EntityScores, ReproduceTheBc5cdrKitsMentionFigures) {
  const auto kit = public_data("bc5cdr/kit");
  if (!kit) GTEST_SKIP() << "ABLATE_DATA lacks BC5CDR";
  const auto scored = score_sentences(
      read_sentences(*kit / "CDR_sample.test.DNER.PubTator").documents,
      read_sentences(*kit / "CDR_sample.gold.PubTator").documents);
  const auto& counts = scored.scorer.by_type().at("Disease");
  EXPECT_EQ(counts, (Counts{{"tp", 303}, {"fp", 105}, {"fn", 121}}));
  EXPECT_NEAR(scores_from_counts(counts).at("f1"), 0.728365, 1e-6);
}

TEST(EntityScores, TwinsAreToldApartByOrderOrById) {
  const auto sentence = [](const char* id, const char* type) {
    return Sentence{.id = id, .text = "Paris", .entities = {{0, 5, type}}};
  };
  const Sentence other{.id = "1", .text = "No"};
  const std::vector gold{other, sentence("2", "LOC"), sentence("3", "PER")};
  const auto right = [&](const std::vector<Sentence>& predictions) {
    return score_sentences(predictions, gold).scorer.totals().at("tp");
  };
  // Without the first sentence, the numbers of the others are one less.
  EXPECT_EQ(right({sentence("1", "LOC"), sentence("2", "PER")}), 2);
  EXPECT_EQ(right({gold[2], gold[1], other}), 2);
  EXPECT_EQ(right({sentence("a", "LOC"), sentence("b", "LOC"), other}), 1);
  EXPECT_THAT(error_of([&] {
                right({sentence("a", "PER"), sentence("b", "LOC"), other});
              }),
              HasSubstr("examples '2' and '3' have the same text"));
}

TEST(EntityScores, ResumeHasItsPublishedCounts) {
  const auto folder = public_data("resume");
  if (!folder) GTEST_SKIP() << "ABLATE_DATA lacks Resume";
  EXPECT_EQ(read_sentences(*folder / "train.char.bmes").documents.size(), 3821);
  const auto test = read_sentences(*folder / "test.char.bmes").documents;
  EXPECT_EQ(test.size(), 477);
  EXPECT_EQ(score_sentences(test, test).scorer.totals(),
            (Counts{{"tp", 1630}, {"fp", 0}, {"fn", 0}}));
}

}  // namespace
}  // namespace ablate::testing
