#include "runners/kit/training/trainer.h"

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <numeric>
#include <random>

#include "model_zoo/diverged.h"
#include "runners/kit/training/checkpoints.h"
#include "runners/kit/training/interrupts.h"
#include "runners/kit/training/schedule.h"

namespace ablate {
namespace {

constexpr double kFirstLossScale = 65536;
constexpr std::int64_t kStepsBeforeDoubling = 2000;

enum class Draw : std::uint64_t { kOrder, kDropout };

std::mt19937_64 random_for(std::uint64_t seed, Draw draw, std::int64_t number) {
  std::seed_seq words{seed, seed >> 32, static_cast<std::uint64_t>(draw),
                      static_cast<std::uint64_t>(number)};
  return std::mt19937_64(words);
}

/// std::shuffle differs from one standard library to another.
std::vector<size_t> permutation(size_t size, std::mt19937_64 random) {
  std::vector<size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = size; i > 1; --i)
    std::swap(order[i - 1], order[random() % i]);
  return order;
}

template <typename Item>
std::span<Item> at_most(size_t count, std::span<Item> items) {
  return items.first(std::min(count, items.size()));
}

}  // namespace

Trainer::Trainer(const Parameters& parameters, const Objective& objective,
                 TrainingOptions options, std::filesystem::path folder,
                 const EventWriter& events)
    : objective_(objective),
      options_(std::move(options)),
      folder_(std::move(folder)),
      events_(events),
      epoch_steps_(static_cast<std::int64_t>(
          (objective.size() + options_.batch - 1) / options_.batch)),
      optimiser_(parameters, options_.weight_decay),
      progress_{.loss_scale = options_.scale_loss ? kFirstLossScale : 1} {
  const auto checkpoint = read_newest_checkpoint(folder_);
  if (!checkpoint) return;
  const at::NoGradGuard no_gradients;
  for (const auto& [name, tensor] : optimiser_.state()) {
    tensor.copy_(checkpoint->tensors.at(name));
  }
  Json::parse(checkpoint->metadata.at("progress")).get_to(progress_);
  saved_steps_ = progress_.steps;
}

void Trainer::run(const std::function<void()>& after_step) {
  using Clock = std::chrono::steady_clock;
  const std::chrono::duration<double> interval(options_.checkpoint_seconds);
  const SaveWhenInterrupted on_interruption([this] { save(); });
  auto saved_at = Clock::now();
  while (true) {
    if (after_step && steps_done() > 0) after_step();
    if (steps_done() == total_steps()) return;
    step();
    if (Clock::now() - saved_at >= interval) {
      save();
      saved_at = Clock::now();
    }
  }
}

void Trainer::step() {
  const auto batch = next_batch();
  auto next = progress_;
  double loss = 0;
  double norm = 0;
  // An overflow repeats the batch at half the scale. Skipping it would give
  // fp16 fewer updates than the precisions that it is compared with.
  while (true) {
    loss = gradients_that_fit(batch, next.loss_scale);
    norm = optimiser_.gradient_norm() / next.loss_scale;
    if (std::isfinite(norm)) break;
    if (next.loss_scale <= 1) diverge("the gradients are");
    next.loss_scale /= 2;
    next.steps_at_scale = 0;
  }
  const double clipping =
      options_.clip > 0 ? std::min(1.0, options_.clip / (norm + 1e-6)) : 1;
  const double gradient_factor = clipping / next.loss_scale;
  const double rate =
      options_.lr * scheduled_share(options_.schedule, options_.warmup,
                                    steps_done(), total_steps());
  PointsEvent points{++next.steps,
                     {{options_.curves + "loss", loss},
                      {options_.curves + "lr", rate},
                      {options_.curves + "gradient_norm", norm}}};
  if (options_.scale_loss) {
    points.metrics[options_.curves + "loss_scale"] = next.loss_scale;
    if (++next.steps_at_scale == kStepsBeforeDoubling) {
      next.loss_scale *= 2;
      next.steps_at_scale = 0;
    }
  }

  // No checkpoint may hold a step whose point was not written.
  events_.write(points);
  const std::scoped_lock lock(state_mutex_);
  optimiser_.update(next.steps, rate, gradient_factor);
  progress_ = next;
}

void Trainer::save() {
  const std::scoped_lock lock(state_mutex_);
  if (saved_steps_ == progress_.steps) return;
  write_checkpoint(folder_, progress_.steps,
                   {optimiser_.state(), {{"progress", to_text(progress_)}}});
  saved_steps_ = progress_.steps;
}

std::span<const size_t> Trainer::next_batch() {
  const auto place = steps_done() % epoch_steps_;
  if (place == 0 || order_.empty()) {
    order_ = permutation(
        objective_.size(),
        random_for(options_.seed, Draw::kOrder, steps_done() / epoch_steps_));
  }
  return at_most(options_.batch,
                 std::span(order_).subspan(place * options_.batch));
}

double Trainer::gradients_that_fit(std::span<const size_t> batch,
                                   double scale) {
  while (true) {
    try {
      return accumulate_gradients(batch, scale);
    } catch (const c10::OutOfMemoryError&) {
      if (!options_.save_memory || !options_.save_memory()) throw;
    }
  }
}

double Trainer::accumulate_gradients(std::span<const size_t> batch,
                                     double scale) {
  auto seeds = random_for(options_.seed, Draw::kDropout, steps_done());
  optimiser_.clear_gradients();
  std::vector<at::Tensor> shares;
  for (size_t first = 0; first < batch.size(); first += options_.micro_batch) {
    // What one part draws, as a regulariser does, leaves the next alone.
    at::manual_seed(seeds());
    const auto share = objective_.loss(
        at_most(options_.micro_batch, batch.subspan(first)), batch);
    share.mul(scale).backward();
    shares.push_back(share.detach());
  }
  // Reading a share any sooner would leave a GPU waiting for its next work.
  double loss = 0;
  for (const auto& share : shares) loss += share.item<double>();
  if (!std::isfinite(loss)) diverge("the loss is");
  return loss;
}

void Trainer::diverge(const std::string& what) const {
  throw Diverged(
      fmt::format("{} not finite at step {}", what, steps_done() + 1));
}

}  // namespace ablate
