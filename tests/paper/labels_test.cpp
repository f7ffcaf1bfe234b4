#include "tests/paper/paper.h"

namespace ablate::testing {
namespace {

constexpr const char* kLabelledStudy = R"(
name: s
command:
  - sh
  - -c
  - |
    echo "{\"step\": 1, \"metrics\": {\"train_loss\": 0.$3}}" >>"$ABLATE_EVENTS"
    for task in first_task second_task; do for split in validation test; do
      echo "{\"split\": \"$split\", \"task\": \"$task\", \"scores\": {\"my_acc\": 0.${#1}$(($3 * ${#2} % 7)), \"other_acc\": 0.5}}"
    done; done >>"$ABLATE_EVENTS"
  - sh
  - "{my_method}"
  - "{my_rate}"
  - "{seed}"
inputs: [.]
metric: my_acc
repeats: 2
axes:
  my_method: [zzq, zzqzzq]
  my_rate: [1e-4, 0.001, 0.01]
)";

constexpr const char* kLabels = R"(labels:
  axes: {my_method: Method, my_rate: {text: Rate, latex: $\eta$}}
  levels:
    my_method: {zzq: Short & 50%, zzqzzq: {text: Long, latex: '\textsc{Long}'}}
    my_rate: {1e-4: slow}
  tasks: {first_task: First, second_task: Second}
  metrics: {my_acc: Mine, other_acc: Other, train_loss: Training loss}
)";

TEST_F(Paper, LabelsChangeEveryReportAndNoResult) {
  write("study.yaml", kLabelledStudy);
  must({"run", "study.yaml"});
  const Json before = Json::parse(report("s", {"--format", "json"}));
  const Json attempts = value("SELECT count(*) FROM ablate.attempts");

  write("study.yaml", std::string(kLabelledStudy) + kLabels);
  for (const Words& options :
       {Words{"--format", "markdown"}, Words{"--format", "latex"},
        Words{"--columns", "metric", "--format", "markdown"},
        Words{"--format", "svg", "--tasks", "first_task,second_task"}}) {
    // SQL and the study file keep the names.
    std::string text = report("s", options);
    for (size_t start = 0; (start = text.find("```")) != std::string::npos;)
      text.erase(start, text.find("```", start + 3) + 3 - start);
    boost::erase_all(text, "\\");
    for (const char* name : {"my_method", "my_rate", "zzqzzq", "my_acc",
                             "other_acc", "first_task", "train_loss"})
      EXPECT_THAT(text, Not(HasSubstr(name)));
    EXPECT_THAT(text, HasSubstr("slow"));
  }
  for (const Words& options : {Words{"--format", "latex"}, Words{"--table"}}) {
    EXPECT_THAT(report("s", options),
                AllOf(HasSubstr("Short \\& 50\\%"), HasSubstr("{$\\eta$}"),
                      HasSubstr("{\\textsc{Long}}")));
  }
  EXPECT_THAT(report("s", {}),
              AllOf(HasSubstr("Long"), Not(HasSubstr("textsc{Long}<"))));
  EXPECT_THAT(report("s", {"--format", "csv"}), HasSubstr("zzqzzq,"));

  must({"run", "study.yaml"});
  const Json after = Json::parse(report("s", {"--format", "json"}));
  EXPECT_EQ(value("SELECT count(*) FROM ablate.attempts"), attempts);
  EXPECT_EQ(after["contrasts"], before["contrasts"]);
  EXPECT_EQ(after["design"], before["design"]);
  EXPECT_THAT(report("s", {"--at", "1", "--table"}), HasSubstr("Short"));
  must({"plan", "study.yaml", "--set", "axes.my_rate=[0.01]"});

  write("study.yaml",
        std::string(kLabelledStudy) + "labels: {tasks: {frist_task: A}}");
  EXPECT_THAT(refusal("s", {}), HasSubstr("did you mean 'first_task'?"));
  EXPECT_THAT(ablate({"run", "study.yaml"}).errors,
              HasSubstr("there is no task 'frist_task'"));
  write("study.yaml",
        std::string(kLabelledStudy) + "labels: {metrics: {my_acc: other_acc}}");
  EXPECT_THAT(refusal("s", {}), HasSubstr("would both read 'other_acc'"));
}

TEST_F(Paper, AnImportedStudyKeepsTheLabelsThatItIsGiven) {
  const std::string runs = "method,seed,test_f1\na,1,0.5\nb,1,0.6\n";
  import(runs);
  write("labels.yaml", "labels: {levels: {method: {b: Ours}}}");
  EXPECT_THAT(markdown({"--labels", "labels.yaml"}), HasSubstr("| Ours"));
  import(runs + "a,2,0.51\nb,2,0.62\n");
  EXPECT_THAT(markdown(), HasSubstr("| Ours"));
}

TEST_F(Paper, BadLabelsAreRefusedWithTheirPlace) {
  for (const auto& [labels, message] : std::map<std::string, std::string>{
           {"{axes: {my_metod: M}}",
            "study.yaml:21:17: there is no axis 'my_metod' to label; did you "
            "mean 'my_method'?"},
           {"{levels: {my_method: {zzp: A}}}", "did you mean 'zzq'?"},
           {"{levels: {my_method: {zzq: A, zzqzzq: A}}}",
            "would both read 'A'"},
           {"{levels: {my_method: {zzq: zzqzzq}}}", "would both read 'zzqzzq'"},
           {"{levels: {my_rate: {1e-4: A, 0.0001: B}}}", "has a label already"},
           {"{axes: {my_rate: my_method}}", "would both read"},
           {"{zzq: A}", "Labels are grouped by what they name"},
           {"{axes: {my_rate: {latex: '$x'}}}", "unmatched $"},
           {R"({axes: {my_rate: {latex: "$\beta$"}}})", "single quotes"},
           {R"({axes: {my_rate: {latex: "\textsc{a}"}}})", "single quotes"},
           {"{axes: {my_rate: {latex: 5%}}}", "write \\%"},
           {"{axes: {my_rate: }}", "needs a single value"}}) {
    write("study.yaml", std::string(kLabelledStudy) + "labels: " + labels);
    const Finished finished = ablate({"plan", "study.yaml"});
    EXPECT_EQ(finished.exit.status, 2) << labels;
    EXPECT_THAT(finished.errors, HasSubstr(message));
  }
}

}  // namespace
}  // namespace ablate::testing
