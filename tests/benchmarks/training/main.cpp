// One job at a time on one core, Ablate and then each set-up of PEFT, on the
// same abstracts in the same steps. The fastest set-up is the peer. `--rounds
// N` sets the repeats. With `--device cuda` or
// `--shape`, the study is a RandomStudy.

#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/randn.h>

#include <ranges>
#include <set>

#include "model_zoo/ops/products.h"
#include "runners/kit/training/checkpoint_choice.h"
#include "tests/benchmarks/figures.h"
#include "tests/benchmarks/runner/peer.h"
#include "tests/benchmarks/runner/subjects.h"
#include "tests/benchmarks/timing.h"

namespace ablate::testing {
namespace {

double gigaflops_of(at::Tensor (*product)(const at::Tensor&,
                                          const at::Tensor&)) {
  constexpr std::int64_t kSide = 2048;
  const auto matrix = at::randn({kSide, kSide});
  return 2e-6 * kSide * kSide * kSide /
         median_milliseconds([&] { product(matrix, matrix); });
}

/// Over a second, since a GPU slows down to stay within its power limit.
double gpu_teraflops(const Placement& placement) {
  constexpr std::int64_t kSide = 8192;
  constexpr int kProducts = 200;
  const auto matrix = at::randn(
      {kSide, kSide}, at::device(placement.device).dtype(placement.type));
  return 2e-9 * kProducts * kSide * kSide * kSide / median_milliseconds([&] {
           for (int i = 1; i < kProducts; ++i) matrix.mm(matrix);
           matrix.mm(matrix)[0][0].item<float>();
         });
}

struct Workload {
  double tokens = 0;    // In all sequences, whatever they share.
  double gigaflop = 0;  // Of the products that Ablate cannot avoid.
};

Workload workload_of(const Job& job) {
  const auto shape = read_architecture(model_folder_of(job.payload));
  const auto& settings = job.payload["settings"];
  const size_t micro_batch = settings["micro_batch"];
  std::int64_t adapter = 0;
  for (const auto& module : shape.modules) {
    adapter +=
        shape.layers * settings["rank"].get<int>() * (module.in + module.out);
  }
  // The last layer's other products are needed only where there is a label.
  const auto last = shape.layer_parameters() / shape.layers -
                    (2 * shape.hidden * shape.key_heads * shape.head_size);
  Workload load;
  for (const auto& step : steps_of(job)) {
    for (size_t first = 0; first < step.size(); first += micro_batch) {
      std::vector<Sequence> sequences;
      for (const auto& prompt : step | std::views::drop(first) |
                                    std::views::take(micro_batch) |
                                    std::views::join) {
        load.tokens += static_cast<double>(prompt.tokens.size());
        sequences.push_back(prompt.sequence());
      }
      const auto batch = pack(sequences, at::kCPU).batch;
      const auto flop =
          (batch.tokens.size(0) *
           ((4 * (shape.layer_parameters() - last)) + (6 * adapter))) +
          (batch.wanted_rows.size(0) * 4 *
           (last + (shape.vocabulary * shape.hidden))) +
          (batch.positions.add(1).sum().item<std::int64_t>() * 12 *
           (shape.layers - 1) * shape.heads * shape.head_size);
      load.gigaflop += 1e-9 * static_cast<double>(flop);
    }
  }
  return load;
}

class Contest {
 public:
  Contest(Json settings, std::vector<std::string> peer_setups)
      : setups(std::move(peer_setups)), settings_(std::move(settings)) {}

  void round() {
    const auto [plain, evaluation] = jobs_with(Json::object());
    const auto trained = train("LoRA, plain", plain);
    train_peer("LoRA, plain", trained);
    generate(trained, evaluation);
    train("DoRA, plain", jobs_with({{"adapter", "dora"}}).first);
    train_peer("LoRA, mixed",
               train("LoRA, mixed", jobs_with({{"format", "mixed"}}).first));
    figures.add("products in LoRA, plain",
                workload_of(plain).gigaflop / trained.usage.seconds);
  }

  /// After round(): what only a CPU is measured by.
  void cpu_round() {
    for (const std::string precision : {"bf16", "fp16"}) {
      train("LoRA, plain, " + precision,
            jobs_with({{"precision", precision}}).first);
    }
    figures.add("sgemm, MKL", gigaflops_of(at::mm));
    figures.add("sgemm, oneDNN", gigaflops_of(wide_product));
  }

  std::vector<std::string> setups;
  Figures figures;

 private:
  std::pair<Job, Job> jobs_with(const Json& changes) const {
    auto settings = settings_;
    settings.update(changes);
    const auto jobs = jobs_for(settings);
    return {jobs.at(0), jobs.at(1)};
  }

  FinishedJob train(const std::string& name, const Job& job) {
    auto finished = runner_.run(job);
    figures.add(name, workload_of(job).tokens / finished.usage.seconds);
    for (const double seconds : finished.usage.intervals) {
      figures.add(name + ", a step", 1e3 * seconds);
    }
    figures.add(name + ", memory", finished.usage.peak_bytes / 1e9);
    return finished;
  }

  void train_peer(const std::string& name, const FinishedJob& ours) {
    for (const auto& setup : setups) {
      const auto [cells, usage] =
          peer_.run(Json::array({peer_.training(ours.job, setup)}));
      const auto peer = ", PEFT " + setup;
      figures.add(name + peer, workload_of(ours.job).tokens /
                                   cells[0]["training_seconds"].get<double>());
      for (const double seconds : cells[0]["step_seconds"]) {
        figures.add(fmt::format("{}, a step{}", name, peer), 1e3 * seconds);
      }
      figures.add(fmt::format("{}, memory{}", name, peer),
                  usage.peak_bytes / 1e9);
      for (const auto& [step, metrics] : ours.events<PointsEvent>()) {
        const double theirs = cells[0]["losses"].at(step - 1);
        const double difference = std::abs((metrics.at("loss") / theirs) - 1);
        figures.add("loss", difference);
        if (step == 1) figures.add("first loss", difference);
      }
    }
  }

  /// Both answer with the adapter that Ablate trained. Only Ablate's time
  /// includes loading the model.
  void generate(const FinishedJob& trained, const Job& job) {
    const auto ours = runner_.run(job);
    auto cell = Peer::generation(job);
    cell["settings"] = trained.job.payload["settings"];
    cell["weights"] = epochs_in(trained.folder).back().weights;
    for (const auto& example : ours.events<ExampleEvent>()) {
      cell["ours"].push_back(example.output.value());
    }
    const auto theirs = peer_.run(Json::array({cell})).cells.at(0);
    figures.add("generation", ours.usage.seconds);
    figures.add("generation, PEFT", theirs["generation_seconds"]);
    for (const double gap : theirs["gaps"]) figures.add("gap", gap);
  }

  Json settings_;
  JobRunner runner_{1};
  Peer peer_;
};

/// Ablate's figure over the best of the set-ups'. Only a rate is better high.
double against_peer(const Contest& contest, const std::string& name,
                    const std::string& unit) {
  const double ours = contest.figures.show(name, unit);
  std::set<double> theirs;
  for (const auto& setup : contest.setups)
    theirs.insert(
        contest.figures.show(fmt::format("{}, PEFT {}", name, setup), unit));
  return ours / (unit == "tok/s" ? *theirs.rbegin() : *theirs.begin());
}

double generation_against_peer(const Figures& figures) {
  const double ours = figures.show("generation", "s");
  return figures.show("generation, PEFT", "s") / ours;
}

double percent_longer_than_lora(const Figures& figures,
                                const std::string& name) {
  return 100 *
         ((figures.median("LoRA, plain") / figures.show(name, "tok/s")) - 1);
}

void judge_speed(Scoreboard& board, const Contest& contest, double plain,
                 double mixed, double generation) {
  const auto& figures = contest.figures;
  board.at_least("  against PEFT",
                 against_peer(contest, "LoRA, plain", "tok/s"), plain, "x");
  board.at_least("  against PEFT",
                 against_peer(contest, "LoRA, mixed", "tok/s"), mixed, "x");
  board.at_most("  longer than LoRA by",
                percent_longer_than_lora(figures, "DoRA, plain"), 10, "%");
  board.at_least("  against PEFT", generation_against_peer(figures), generation,
                 "x");
}

void run_random_study(Scoreboard& board, const RandomStudy& study, int rounds) {
  Contest contest(study.settings, {"padded"});
  for (int round = 0; round < rounds; ++round) contest.round();
  const auto& figures = contest.figures;
  // Later steps drift apart in 16 bits, where PEFT has no fp32 master weights.
  const bool wide = study.settings["precision"] == "fp32";
  board.at_most(wide ? "largest relative difference in a step's loss"
                     : "relative difference in the first step's loss",
                1e6 * figures.worst(wide ? "loss" : "first loss"),
                wide ? 100 : 5000, "e-6");
  if (study.on_gpu && !study.small) {
    judge_speed(board, contest, 2, 4, 2);
    // A long job's speed: neither warming up nor saving moves a median.
    for (const char* name : {"LoRA, plain, a step", "LoRA, mixed, a step"}) {
      Scoreboard::note("  against PEFT", 1 / against_peer(contest, name, "ms"),
                       "x");
    }
    figures.show("DoRA, plain, a step", "ms");
    Scoreboard::note("products in LoRA, plain",
                     figures.median("products in LoRA, plain") / 1e3,
                     "TFLOP/s");
    Scoreboard::note(
        "a large product",
        gpu_teraflops(placement_for(study.settings["precision"], "cuda")),
        "TFLOP/s");
    return;
  }
  fmt::print("Speed has targets only at 7B's shape on a GPU.\n");
  against_peer(contest, "LoRA, plain", "tok/s");
  against_peer(contest, "LoRA, mixed", "tok/s");
  figures.show("DoRA, plain", "tok/s");
  generation_against_peer(figures);
}

void run_bc5cdr(Scoreboard& board, int rounds) {
  auto settings = bc5cdr_settings(8, 8);
  // As the peer does, so that their memory can be compared.
  settings["micro_batch"] = 1;
  Contest contest(settings, {"lean", "compiled", "trl"});
  for (int round = 0; round < rounds; ++round) {
    contest.round();
    contest.cpu_round();
  }
  const auto& figures = contest.figures;
  judge_speed(board, contest, 1, 2.5, 2.5);
  board.at_most("  largest gap of top logits where outputs differ",
                1e6 * figures.worst("gap"), 100, "e-6");
  board.at_most("largest relative difference in a step's loss",
                1e6 * figures.worst("loss"), 100, "e-6");
  for (const char* name : {"LoRA, plain, bf16", "LoRA, plain, fp16"}) {
    board.at_most("  longer than LoRA by",
                  percent_longer_than_lora(figures, name), 15, "%");
  }
  const double products = figures.show("products in LoRA, plain", "GFLOP/s");
  const double limit = std::max(figures.show("sgemm, MKL", "GFLOP/s"),
                                figures.show("sgemm, oneDNN", "GFLOP/s"));
  board.at_least("  share of the faster", 100 * products / limit, 85, "%");
  for (const char* name : {"LoRA, plain, memory", "LoRA, mixed, memory"}) {
    board.at_most("  share of PEFT's", 100 * against_peer(contest, name, "GB"),
                  50, "%");
  }
}

}  // namespace
}  // namespace ablate::testing

int main(int count, char** words) {
  using namespace ablate::testing;
  return ablate::Scoreboard::run([&](ablate::Scoreboard& board) {
    const std::vector<std::string> arguments(words, words + count);
    const int rounds = std::stoi(option(arguments, "--rounds", "3"));
    at::set_num_threads(1);
    if (RandomStudy::is_asked_for(arguments)) {
      run_random_study(board, RandomStudy(arguments, 128), rounds);
    } else {
      run_bc5cdr(board, rounds);
    }
  });
}
