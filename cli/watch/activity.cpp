#include "activity.hpp"

#include "log.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <sstream>

namespace bkma::cli::watch {
namespace {

std::string demangled(const std::string& name) {
  // A plain name such as `f` is also the code of a type.
  if (!name.starts_with("_Z")) return name;
  // GCC names a target region after its function, with an ending of its own.
  const std::string function = name.substr(0, name.find('$'));
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(function.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() + name.substr(function.size()) : name;
}

std::string rest_of(std::istream& fields) {
  std::string rest;
  std::getline(fields >> std::ws, rest);
  return rest;
}

std::vector<entry> longest_first(const std::map<std::string, entry>& table) {
  std::vector<entry> entries;
  for (const auto& [name, sums] : table) entries.emplace_back(sums).name = demangled(name);
  std::ranges::sort(entries, [](const entry& a, const entry& b) {
    return a.seconds != b.seconds ? a.seconds > b.seconds : a.name < b.name;
  });
  return entries;
}

/// Finds the programs that were started and never reported.
class program_tracker {
 public:
  void read(const std::string& kind, std::istream& fields) {
    const bool starts = kind == "exec" || kind == "spawned";
    int process = 0;
    if ((!starts && kind != "process" && kind != "failed") || !(fields >> process)) return;
    if (kind == "process") entered_.insert(process);
    // A new process may report before its parent does.
    if (kind == "exec" || (kind == "spawned" && !entered_.contains(process)))
      awaited_[process] = rest_of(fields);
    if (!starts) awaited_.erase(process);
  }

  std::string one_lost() const {
    for (const auto& [process, name] : awaited_) {
      // Python looks for libraries with this static program.
      if (name != "/sbin/ldconfig") return "'" + name + "'";
    }
    return "";
  }

 private:
  std::set<int> entered_;
  std::map<int, std::string> awaited_;
};

/// Leaves out the copies that do not cross to or from the host.
entry total_of(const std::vector<entry>& entries) {
  entry all;
  for (const entry& each : entries) {
    if (each.name.starts_with("within_") && each.bytes > 0) continue;
    all.count += each.count;
    all.seconds += each.seconds;
    all.small_seconds += each.small_seconds;
  }
  return all;
}

}  // namespace

activity read_activity(std::istream& log, const std::string& why_unhooked) {
  std::map<std::string, entry> kernels;
  std::map<std::string, entry> transfers;
  std::map<std::string, std::int64_t> marks;
  std::set<std::string> blind_spots;
  program_tracker programs;
  std::int64_t first = INT64_MAX;
  std::int64_t last = 0;
  for (std::string line; std::getline(log, line);) {
    std::istringstream fields(line);
    std::string kind;
    fields >> kind;
    ++marks[kind];
    if (int process = 0; kind == "unseen" && fields >> process)
      blind_spots.insert("it loaded " + rest_of(fields) + ", whose work cannot be seen");
    programs.read(kind, fields);
    if (kind == "blind") blind_spots.insert(rest_of(fields));
    if (std::int64_t from = 0, to = 0; kind == "span" && fields >> from >> to) {
      first = std::min(first, from);
      last = std::max(last, to);
    }
    if (std::int64_t count = 0, ns = 0, more = 0;
        (kind == "kernel" || kind == "transfer") && fields >> count >> ns >> more) {
      entry& sums = (kind == "kernel" ? kernels : transfers)[rest_of(fields)];
      sums.count += count;
      sums.seconds += 1e-9 * static_cast<double>(ns);
      if (kind == "kernel") sums.small_seconds += 1e-9 * static_cast<double>(more);
      if (kind == "transfer") sums.bytes += more;
    }
  }
  if (const std::string lost = marks["process"] == 0 ? "it" : programs.one_lost(); !lost.empty()) {
    blind_spots.insert(lost +
                       " could not be entered: it is linked statically, runs as another user or "
                       "with a cleared environment, or did not start");
  }
  if (marks["unhooked"] > 0) blind_spots.insert(why_unhooked);
  if (marks["started"] > marks["finished"])
    blind_spots.insert("a process was killed or left by _exit, and its last records are lost");
  return {longest_first(kernels),
          longest_first(transfers),
          1e-9 * static_cast<double>(last - std::min(first, last)),
          marks["cuda"] > 0,
          {blind_spots.begin(), blind_spots.end()}};
}

judgement judge(const activity& seen) {
  const entry kernels = total_of(seen.kernels);
  const entry transfers = total_of(seen.transfers);
  if (kernels.count == 0) {
    if (!seen.blind_spots.empty())
      return {"cannot_observe", "Cannot observe whether this program used a GPU."};
    return {
        "no_kernel_ran",
        fmt::format("No kernel ran on a GPU. {}",
                    !seen.transfers.empty() ? "The program only copied data."
                    : seen.loaded_cuda
                        ? "The program loaded CUDA's driver, but gave it no work; `bkma doctor` "
                          "may say why."
                        : "None of the program's processes loaded a GPU's driver; `bkma doctor` "
                          "may say why.")};
  }
  if (transfers.seconds > kernels.seconds) {
    return {"transfers_dominate",
            fmt::format("Transfers dominate: {} of copying to and from the host, for {} of "
                        "kernels. Keep the data on the GPU between kernels.",
                        duration_text(transfers.seconds), duration_text(kernels.seconds))};
  }
  if (2 * kernels.small_seconds > kernels.seconds) {
    return {"launches_too_small",
            fmt::format("Launches are too small: {:.0f}% of the kernels' time is in launches under "
                        "{} µs or {} blocks. Give each launch more parallel work.",
                        100 * kernels.small_seconds / kernels.seconds, small_launch_ns / 1000,
                        small_launch_blocks)};
  }
  const bool gaps = 2 * (kernels.seconds + transfers.seconds) < seen.span_seconds;
  return {"gpu_busy",
          fmt::format(
              "The GPU is busy{}: kernels ran for {} of the {} from its first work to its last.{}",
              gaps ? " when it has work" : "", duration_text(kernels.seconds),
              duration_text(seen.span_seconds),
              gaps ? " For most of the rest it waited for the host." : "")};
}

std::string duration_text(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.1f} µs", 1e6 * seconds);
  return seconds < 1 ? fmt::format("{:.1f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

}  // namespace bkma::cli::watch
