#include "runners/tasks/instruction/readers/instructions.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace ablate::testing {
namespace {

class Instructions : public ::testing::Test {
 protected:
  /// The first example: its input, its right answers and its choices.
  std::string first_of(const std::string& name, const std::string& content) {
    corpus = read_instructions(scratch.write(name, content), layout);
    const auto& one = corpus.documents.at(0);
    return fmt::format(
        "{} => {} of {}", history_text(one, last_answer_place(one)),
        fmt::join(references_of(one), "|"), fmt::join(choices_of(one), "|"));
  }

  ScratchFolder scratch;
  InstructionLayout layout;
  CorpusOf<Conversation> corpus;
};

TEST_F(Instructions, APromptIsMadeOfColumnsAndDoesNotDecideASplit) {
  const std::string row =
      R"({"context": "It is {x}.", "question": "What?", "answers": {"text": ["x", "an x", "x"]}})";
  layout.references_column = "answers";
  layout.prompt = "{context} {{Q}}: {question}";
  EXPECT_EQ(first_of("a.jsonl", row), "It is {x}. {Q}: What? => x|an x of ");
  const auto text = corpus.documents[0].text;
  layout.prompt = "Read this.\n{question}\n{context}";
  first_of("a.jsonl", row);
  EXPECT_EQ(corpus.documents[0].text, text);
  layout.prompt = "{passage}";
  EXPECT_THAT(error_of([&] { first_of("a.jsonl", row); }),
              ::testing::HasSubstr("there is no column 'passage'"));
}

TEST_F(Instructions, AnAnswerNamesItsChoiceAsTheStudySays) {
  layout.choices_column = {"a", "b", "c"};
  const auto with = [&](const char* way, const std::string& answer) {
    layout.choice_answer = way;
    return first_of("a.csv",
                    "question,a,b,c,answer\nHow many?,2,0,1," + answer);
  };
  const std::string asked = "How many?\nA. 2\nB. 0\nC. 1 => ";
  EXPECT_EQ(with("text", "1"), asked + "C of A|B|C");
  EXPECT_EQ(with("from_0", "1"), asked + "B of A|B|C");
  EXPECT_EQ(with("from_1", "1"), asked + "A of A|B|C");
  EXPECT_EQ(with("letter", "b"), asked + "B of A|B|C");
  EXPECT_THAT(error_of([&] { with("text", "B"); }),
              ::testing::HasSubstr("a.csv:2: the answer 'B' names none"));
  layout.show_choices = false;
  EXPECT_EQ(with("letter", "B"), "How many? => 0 of 2|0|1");

  layout.choices_column = "choices";
  layout.columns.answer = "answerKey";
  EXPECT_EQ(
      first_of("a.jsonl",
               R"({"question": "Which?", "answerKey": "2", )"
               R"("choices": {"text": ["x", "y"], "label": ["1", "2"]}})"),
      "Which? => y of x|y");
}

TEST_F(Instructions, ARowWithNoAnswerIsLeftOutAndCounted) {
  EXPECT_EQ(first_of("a.csv", "question,answer\nWhy?,\nHow?,So.\n"),
            "How? => So. of ");
  EXPECT_THAT(corpus.notes, ::testing::Contains(::testing::HasSubstr(
                                "examples with no answer are left out: 1")));
}

}  // namespace
}  // namespace ablate::testing
