#include "harness/scheduler/gpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "common/user_folders.h"
#include "harness/scheduler/nvidia_smi.h"

namespace ablate {
namespace {

struct Card {
  std::string index;
  Gpu whole;
  bool is_split = false;
  std::vector<Gpu> instances;

  std::vector<Gpu> devices() const {
    return is_split ? instances : std::vector{whole};
  }
};

std::istringstream lines_from(const Finished& nvidia_smi) {
  if (nvidia_smi.exit.succeeded()) return std::istringstream(nvidia_smi.output);
  const auto said = first_line(nvidia_smi.errors + nvidia_smi.output);
  throw GpuListingError(fmt::format("nvidia-smi ended with {}{}{}",
                                    nvidia_smi.exit.describe(),
                                    said.empty() ? "" : ": ", said));
}

/// From `nvidia-smi -L`, which has each card's instances under it:
///   MIG 3g.20gb     Device  0: (UUID: MIG-c7384736-...)
/// A profile that starts with "1c." has one of those 3 slices, and its siblings
/// draw on the same memory.
void add_mig_instances(std::vector<Card>& cards) {
  const std::regex device(
      R"((?:MIG (?:(\d+)c\.)?([1-9])g\.(\d+)gb)?[^(]*\(UUID: ([^)]+)\))");
  auto lines = lines_from(run_nvidia_smi({"-L"}));
  auto card = cards.end();
  for (std::string line; std::getline(lines >> std::ws, line);) {
    std::smatch found;
    if (!std::regex_search(line, found, device)) continue;
    const std::string id = found[4];
    if (!id.starts_with("MIG-")) {
      card = std::ranges::find_if(
          cards, [&](const Card& listed) { return listed.whole.id == id; });
    } else if (card != cards.end()) {
      card->is_split = true;
      auto& instance = card->instances.emplace_back(card->whole);
      instance.id = instance.name = id;
      instance.mig = true;
      instance.memory =
          found[3].matched ? std::stoll(found[3]) * 1'000'000'000 : 0;
      if (found[1].matched)
        instance.memory =
            instance.memory * std::stoi(found[1]) / std::stoi(found[2]);
    }
  }
}

std::vector<Card> installed_cards() {
  constexpr double kFirstWithBf16 = 8.0;
  constexpr int kUnknownField = 2;
  constexpr int kNoDevices = 6;
  if (!find_program("nvidia-smi")) {
    if (!std::filesystem::exists("/dev/nvidia0")) return {};
    throw GpuListingError("there is a GPU, but nvidia-smi is not on PATH");
  }
  const auto query = [](const std::string& fields) {
    return run_nvidia_smi({"--query-gpu=" + fields, "--format=csv,noheader"});
  };
  auto answer = query(
      "index,uuid,compute_cap,memory.total,mig.mode.current,compute_mode");
  // Older drivers lack two of those. What stands in for them reads as unknown.
  if (answer.exit.status == kUnknownField)
    answer = query("index,uuid,name,memory.total,driver_version,compute_mode");
  if (answer.exit.status == kNoDevices) return {};

  std::vector<Card> cards;
  bool may_be_split = false;
  auto lines = lines_from(answer);
  for (std::string line; std::getline(lines, line);) {
    auto fields = nvidia_smi_fields(line);
    fields.resize(6);
    // Warnings come among the rows.
    if (!fields[1].starts_with("GPU-")) continue;
    Gpu gpu{.id = fields[1],
            .name = fields[1],
            .memory = std::strtoll(fields[3].c_str(), nullptr, 10) << 20,
            .shareable = !fields[5].starts_with("Exclusive")};
    const double version = std::strtod(fields[2].c_str(), nullptr);
    if (version > 0 && version < kFirstWithBf16) gpu.lacks = {"bf16"};
    cards.push_back({fields[0], gpu, fields[4] == "Enabled"});
    may_be_split |= fields[4] != "Disabled" && fields[4] != "[N/A]";
  }
  if (const auto said = first_line(answer.output);
      cards.empty() && !said.empty())
    throw GpuListingError("nvidia-smi lists no GPU, and says: " + said);
  if (may_be_split) add_mig_instances(cards);
  return cards;
}

/// As in CUDA, the list ends at its first invalid entry, such as -1.
std::vector<std::string> device_names(const std::string& visible) {
  std::vector<std::string> names;
  std::istringstream list(visible);
  for (std::string name; std::getline(list >> std::ws, name, ',');) {
    const bool numbered =
        name.find_first_not_of("0123456789") == std::string::npos;
    if (name.empty() ||
        (!numbered && !name.starts_with("GPU-") && !name.starts_with("MIG-")))
      break;
    names.push_back(name);
  }
  return names;
}

/// CUDA numbers the fastest card first, and nvidia-smi goes by the bus.
bool numbers_agree(const std::vector<Card>& cards) {
  return environment_value("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
         std::ranges::all_of(cards, [&](const Card& card) {
           return !card.is_split &&
                  card.whole.memory == cards[0].whole.memory &&
                  card.whole.lacks == cards[0].whole.lacks;
         });
}

std::vector<Gpu> devices_named(const std::string& name,
                               const std::vector<Card>& cards) {
  for (auto card : cards) {
    // Some programs read the variable themselves, and take only numbers.
    if (name == card.index && numbers_agree(cards)) card.whole.name = name;
    if (name == card.index || card.whole.id.starts_with(name))
      return card.devices();
    for (const auto& instance : card.instances) {
      if (instance.id.starts_with(name)) return {instance};
    }
  }
  // A MIG instance has a second form of name, which is not listed.
  if (const bool mig = name.starts_with("MIG-"); mig || cards.empty())
    return {{.id = name, .name = name, .mig = mig}};
  throw GpuListingError(fmt::format(
      "CUDA_VISIBLE_DEVICES names {}, which nvidia-smi does not list", name));
}

}  // namespace

std::vector<Gpu> visible_gpus() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  auto names = device_names(visible ? visible : "");
  if (visible && names.empty()) return {};
  std::vector<Card> cards;
  try {
    cards = installed_cards();
  } catch (const GpuListingError&) {
    // The user, or Slurm, has said which GPUs there are.
    if (!visible) throw;
  }
  if (!visible) {
    for (const auto& card : cards) names.push_back(card.whole.id);
  }
  std::vector<Gpu> gpus;
  for (const auto& name : names) {
    for (const auto& gpu : devices_named(name, cards)) {
      if (std::ranges::count(gpus, gpu.id, &Gpu::id) == 0) gpus.push_back(gpu);
    }
  }
  if (gpus.empty() && !names.empty())
    throw GpuListingError("the GPUs are in MIG mode, and have no instances");
  return gpus;
}

}  // namespace ablate
