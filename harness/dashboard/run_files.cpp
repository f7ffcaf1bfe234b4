#include "harness/inputs/run_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/text.h"
#include "common/wording.h"
#include "harness/dashboard/pages.h"
#include "harness/inputs/entry.h"
#include "harness/results/run_record.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kPageImages = 12;
constexpr std::int64_t kLargestShownImage = 20 << 20;
constexpr std::string_view kSvg = "image/svg+xml";

/// Empty for anything but an image, whose type a browser is never told.
std::string_view image_type(const std::string& path) {
  constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {".png", "image/png"}, {".jpg", "image/jpeg"},  {".jpeg", "image/jpeg"},
      {".gif", "image/gif"}, {".webp", "image/webp"}, {".svg", kSvg}};
  const size_t dot = path.rfind('.');
  const auto ending =
      dot == std::string::npos ? "" : lower_cased(path.substr(dot));
  for (const auto& [known, type] : kTypes) {
    if (ending == known) return type;
  }
  return "";
}

Address file_address(const Visit& visit, std::int64_t job,
                     const std::string& path) {
  return visit.here.at(fmt::format("/api/runs/{}/file", visit.run()))
      .with("job", std::to_string(job))
      .with("path", path);
}

/// So that "step-9" comes before "step-10".
std::string in_natural_order(std::string_view path) {
  constexpr std::string_view kDigits = "0123456789";
  std::string key;
  while (!path.empty()) {
    const size_t digits =
        std::min(path.find_first_not_of(kDigits), path.size());
    if (digits > 0) key.append(20 - std::min<size_t>(digits, 20), '0');
    const size_t taken = std::max<size_t>(digits, 1);
    key += path.substr(0, taken);
    path.remove_prefix(taken);
  }
  return key;
}

struct ListedFile {
  const JobFolder* job;
  RunFile file;
  std::string order;
};

/// With each job's log. `notes` gets what the reader should know is missing.
std::vector<ListedFile> list_files(const std::vector<JobFolder>& jobs,
                                   std::vector<std::string>& notes) {
  std::vector<ListedFile> listed;
  for (const auto& job : jobs) {
    auto [files, complete] = list_run_files(job.folder);
    if (const auto log = look_at(job.folder.log());
        log.is_file() && log.size() > 0)
      files.push_back({"log", log.size(), log.written_at()});
    for (auto& file : files) {
      auto order = in_natural_order(file.path);
      listed.push_back({&job, std::move(file), std::move(order)});
    }
    const auto folder = as_valid_text(job.folder.path);
    if (!look_at(job.folder.path).exists()) {
      notes.push_back(fmt::format("This machine has no {}.", folder));
    } else if (!complete) {
      notes.push_back(fmt::format(
          "There are more files in {} than are listed here.", folder));
    }
  }
  std::ranges::sort(listed, {}, [](const ListedFile& one) {
    return std::tie(one.job, one.order);
  });
  return listed;
}

void add_gallery(const Visit& visit, const std::vector<ListedFile>& listed,
                 reports::Section& section) {
  const size_t skipped = visit.here.page("images") * kPageImages;
  reports::Gallery gallery;
  size_t total = 0;
  for (const auto& [job, file, order] : listed) {
    if (file.link || file.bytes == 0 || file.bytes > kLargestShownImage ||
        image_type(file.path).empty() || total++ < skipped ||
        gallery.images.size() == kPageImages)
      continue;
    // A new address has the browser load a picture that was drawn again.
    gallery.images.push_back(
        {file.path,
         file_address(visit, job->job, file.path)
             .with("view", fmt::format("{}-{}", file.modified, file.bytes))
             .text()});
  }
  const size_t shown = gallery.images.size();
  if (shown > 0) section.blocks.emplace_back(std::move(gallery));
  if (shown == total) return;
  section.blocks.emplace_back(reports::Paragraph{
      "Images: " + page_range(skipped, shown, total), "quiet"});
  section.blocks.emplace_back(reports::Links{
      page_links(visit.here, "images", total, kPageImages, "files")});
}

reports::Table file_table(const Visit& visit,
                          const std::vector<ListedFile>& listed) {
  reports::Table table{
      .id = "file-list",
      .columns = {{"Job"}, {"File"}, {"Size", reports::Content::kNumber}},
      .footer =
          "saved/ is $ABLATE_DIR; work/ has what was written in the project."};
  for (const auto& [job, file, order] : listed) {
    const auto bytes = static_cast<double>(file.bytes);
    auto& row = table.rows.emplace_back(3);
    row[0].text = fmt::format("{} {}", job->kind, job->job);
    row[1].text = file.path;
    row[1].style = "path";
    row[2].order = bytes;
    if (file.link) {
      row[1].detail = "A link to " + *file.link;
    } else {
      row[1].href = file_address(visit, job->job, file.path).text();
      row[2].text = format_bytes(bytes);
    }
  }
  return table;
}

/// Throws NotFound unless a current grid has the run.
std::vector<JobFolder> folders_of(const Visit& visit) {
  require_current_run(visit.database, visit.run());
  return load_job_folders(visit.database, visit.workspace, visit.run());
}

}  // namespace

reports::Section run_file_section(const Visit& visit) {
  reports::Section section{"files", "Files"};
  const auto jobs = folders_of(visit);
  std::vector<std::string> notes;
  const auto listed = list_files(jobs, notes);
  add_gallery(visit, listed, section);
  if (!listed.empty()) section.blocks.emplace_back(file_table(visit, listed));
  for (auto& note : notes)
    section.blocks.emplace_back(reports::Paragraph{std::move(note), "note"});
  if (section.blocks.empty())
    section.blocks.emplace_back(
        reports::Paragraph{"This run has no files.", "empty"});
  return section;
}

Json run_files_json(const Visit& visit) {
  const auto jobs = folders_of(visit);
  std::vector<std::string> notes;
  auto files = Json::array();
  for (const auto& [job, file, order] : list_files(jobs, notes)) {
    files.push_back({{"job_id", job->job},
                     {"path", file.path},
                     {"bytes", file.link ? Json() : Json(file.bytes)},
                     {"link", file.link}});
  }
  return {{"files", std::move(files)}, {"complete", notes.empty()}};
}

Response run_file(const Visit& visit) {
  const auto jobs = folders_of(visit);
  const auto path = visit.here["path"];
  const auto job = std::ranges::find(
      jobs, whole_number(visit.here["job"], "job"), &JobFolder::job);
  auto file =
      job == jobs.end() ? std::nullopt : open_run_file(job->folder, path);
  if (!file) {
    throw NotFound(fmt::format(
        "job {} of run {} has no file '{}'; a path starts with saved/ or "
        "work/, and links are not followed",
        visit.here["job"], visit.run(), path));
  }
  const auto type = image_type(path);
  // An SVG is a document, which is shown only inside an <img>.
  const bool opens =
      !visit.here["view"].empty() && !type.empty() && type != kSvg;
  return {.media_type =
              std::string(type.empty() ? "application/octet-stream" : type),
          .download_name = opens ? "" : std::string(name_of(path)),
          .file = std::make_shared<Descriptor>(std::move(*file))};
}

}  // namespace ablate::dashboard
