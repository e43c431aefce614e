#include "weights_file.hpp"

#include "common/file_system.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <tuple>
#include <utility>

namespace bkma::mem {
namespace {

std::string weights_heading() {
  std::string heading = "event,number,generator_weight";
  for (const char* name : hypothesis_names) heading += fmt::format(",weight_{0},error_{0}", name);
  return heading + ",likelihood_ratio,skipped,fingerprint";
}

/// No field of ours holds a comma, but a spreadsheet may have put any of them in quotes.
std::vector<std::string> fields_of(std::string row) {
  std::erase_if(row, [](char letter) { return letter == '"' || letter == '\r' || letter == ' '; });
  std::vector<std::string> fields;
  std::istringstream all(row + ",");
  for (std::string field; std::getline(all, field, ',');) fields.push_back(field);
  return fields;
}

}  // namespace

weights_file::weights_file(std::filesystem::path path, std::uint32_t settings, bool overwrite)
    : path_(std::move(path)), settings_(settings), overwrite_(overwrite) {
  if (std::filesystem::exists(path_) && !std::filesystem::is_regular_file(path_))
    fail("{} is not a plain file, which the output must be", path_.string());
  apps::report_size_limit_as_error();
  descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_to_write(errno);
  if (!apps::try_lock(descriptor_)) {
    close(descriptor_);
    fail("another run is writing {}", path_.string());
  }
}

weights_file::~weights_file() {
  // It is empty if not even its heading could be written.
  if (std::error_code ignored; file_size(path_, ignored) == 0)
    remove(canonical(path_, ignored), ignored);
  close(descriptor_);
}

void weights_file::fail_to_write(int error_number) const {
  fail("cannot write {}: {}", path_.string(), std::generic_category().message(error_number));
}

std::uint32_t weights_file::fingerprint(const record& source) const {
  return checksum_with(settings_, source.checksum);
}

void weights_file::resume(event_file& events, std::int64_t most) {
  const std::string heading = weights_heading();
  const std::size_t columns = fields_of(heading).size();
  const auto refuse = [&](const std::string& why) {
    fail("{} exists, and {}. Name another output, or pass --overwrite", path_.string(), why);
  };
  std::ifstream earlier(path_, std::ios::binary);
  if (!overwrite_ && !earlier) refuse("cannot be read");
  std::array<char, 1024> row{};
  const auto whole_row = [&] { return earlier.getline(row.data(), row.size()).good(); };
  std::streamoff kept = 0;
  if (!overwrite_ && earlier.peek() != EOF) {
    const bool whole = whole_row();
    if (whole ? fields_of(row.data()) != fields_of(heading)
              : row[0] == 0 || !heading.starts_with(row.data()))
      refuse("does not start as a table of weights does");
    // A row with no end is one that a killed run did not finish.
    for (bool more = whole; more; ++rows_.read) {
      kept = earlier.tellg();
      more = whole_row();
      if (!more) break;
      if (rows_.read == most) return;
      const std::vector<std::string> fields = fields_of(row.data());
      const std::optional<record> source = events.next();
      if (!source || fields.size() != columns || fields[0] != std::to_string(source->place) ||
          fields.back() != std::to_string(fingerprint(*source)))
        refuse(fmt::format("its line {} is not from this event file with these settings",
                           rows_.read + 2));
      if (fields[columns - 2].empty()) ++rows_.weighted;
    }
    if (!earlier.eof()) refuse(fmt::format("its line {} is not a row of weights", rows_.read + 2));
  }
  length_ = kept;
  // The heading goes first, so that a file is not emptied where nothing can be written.
  if (kept == 0) unwritten_ = heading + "\n";
  flush();
  if (ftruncate(descriptor_, length_) != 0) fail_to_write(errno);
}

void weights_file::add_row(const record& source, const std::string& figures,
                           const std::string& reason) {
  unwritten_ += fmt::format("{},{},{},{},{},{}\n", source.place, source.number,
                            source.generator_weight, figures, reason, fingerprint(source));
  ++rows_.read;
}

std::string weights_file::add_skipped(const record& source, const std::string& reason) {
  add_row(source, std::string(2 * hypotheses.size(), ','), reason);
  return reason;
}

std::string weights_file::add(const record& source, const event_weights& found) {
  std::string figures;
  double total = 0;
  for (const weight& each : found) {
    figures += fmt::format("{:.6e},{:.2e},", each.value, each.error);
    total += each.value;
  }
  if (!std::isfinite(total)) return add_skipped(source, "an integrand was not finite");
  if (total == 0) return add_skipped(source, "no hypothesis can give these momenta");
  add_row(source, figures + fmt::format("{:.9g}", found[tth].value / total), "");
  ++rows_.weighted;
  return "";
}

void weights_file::flush() {
  const std::string rows = std::exchange(unwritten_, {});
  for (std::string_view rest = rows; !rest.empty();) {
    const std::size_t done = rows.size() - rest.size();
    const ssize_t written =
        pwrite(descriptor_, rest.data(), rest.size(), length_ + static_cast<off_t>(done));
    if (written < 0) {
      const int cause = errno;
      if (done > 0) {
        length_ += static_cast<off_t>(rows.rfind('\n', done - 1) + 1);
        std::ignore = ftruncate(descriptor_, length_);
      }
      fail_to_write(cause);
    }
    rest.remove_prefix(static_cast<std::size_t>(written));
  }
  length_ += std::ssize(rows);
}

void weights_file::finish() try {
  flush();
  apps::flush_to_disk(descriptor_);
} catch (const std::system_error& cause) {
  fail_to_write(cause.code().value());
}

std::vector<rated_event> read_likelihood_ratios(const std::filesystem::path& path) {
  text_file file(path, "A plot is drawn from the CSV tables of weights that bkma-mem writes");
  file.advance();
  const std::vector<std::string> names = fields_of(file.line());
  const auto column_of = [&](const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      file.refuse("expected headings with commas between them, one of them {}", name);
    return static_cast<std::size_t>(found - names.begin());
  };
  const std::size_t ratio = column_of("likelihood_ratio");
  const std::size_t weight = column_of("generator_weight");
  std::vector<rated_event> events;
  while (file.advance()) {
    const std::vector<std::string> fields = fields_of(file.line());
    if (fields.size() != names.size())
      file.refuse("expected {} fields, and found {}", names.size(), fields.size());
    if (!fields[ratio].empty())
      events.push_back(
          {file.number(fields[ratio], 0, 1), file.number(fields[weight], -1e100, 1e100)});
  }
  if (events.empty()) fail("{} has no weighted event", path.string());
  return events;
}

}  // namespace bkma::mem
