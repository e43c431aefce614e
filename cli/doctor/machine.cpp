#include "machine.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <sstream>

namespace bkma::cli::doctor {
namespace {

/// The toolchains get the rest of the time.
constexpr double survey_share = 0.35;

bool is_there(const char* path) { return access(path, F_OK) == 0; }

/// The bus lists a card whether or not it has a driver.
std::vector<card> cards_on_the_bus() {
  const std::map<unsigned, std::pair<vendor, const char*>> makers{
      {0x10de, {vendor::nvidia, "NVIDIA"}},
      {0x1002, {vendor::amd, "AMD"}},
      {0x8086, {vendor::intel, "Intel"}}};
  std::vector<card> cards;
  std::error_code absent;
  for (const auto& slot : std::filesystem::directory_iterator("/sys/bus/pci/devices", absent)) {
    const auto number = [&](const char* file) {
      unsigned value = 0;
      std::ifstream(slot.path() / file) >> std::hex >> value;
      return value;
    };
    constexpr unsigned display_controller = 3;
    const auto maker = makers.find(number("vendor"));
    if (number("class") >> 16U != display_controller || maker == makers.end()) continue;
    cards.push_back({maker->second.first,
                     fmt::format("{} device {:04x}", maker->second.second, number("device")),
                     read_symlink(slot.path() / "driver", absent).filename()});
  }
  return cards;
}

/// These include the cards that are hidden from CUDA.
std::vector<card> cards_of_nvidia_smi(workshop& shop) {
  const auto program = find_program({"nvidia-smi"});
  if (!program) return {};
  const outcome listing =
      shop.run({*program, "--query-gpu=compute_cap,driver_version,name", "--format=csv,noheader"},
               shop.new_folder(), survey_share);
  std::vector<card> cards;
  std::istringstream lines(listing.succeeded() ? listing.output : "");
  int major = 0;
  int minor = 0;
  char mark = 0;
  for (std::string driver, name; lines >> major >> mark >> minor >> mark &&
                                 std::getline(lines >> std::ws, driver, ',') &&
                                 std::getline(lines >> std::ws, name);)
    cards.push_back({vendor::nvidia, name, "nvidia " + driver, 10 * major + minor});
  return cards;
}

std::vector<card> cards_of_cuda(const outcome& answer) {
  std::vector<card> cards;
  for (const std::string& each : answers(answer.output, "card"))
    cards.push_back({vendor::nvidia, each.substr(each.find(' ') + 1), "nvidia", std::stoi(each)});
  return cards;
}

diagnosis hidden_by(const char* name, const std::string& value) {
  return {verdict::device_hidden, fmt::format("{} is '{}', which hides the cards.", name, value),
          fmt::format("unset {}", name)};
}

std::optional<diagnosis> nvidia_fault(const outcome& cuda, bool has_card, bool driver_lists_it) {
  if (!cards_of_cuda(cuda).empty()) return std::nullopt;
  if (!cuda.status)
    return diagnosis{verdict::timed_out, "NVIDIA's driver did not answer in time.",
                     "Look for Xid errors in `sudo dmesg`, or raise --timeout."};
  const bool no_device =
      cuda.says("CUDA_ERROR_NO_DEVICE") || cuda.says("CUDA_ERROR_INVALID_DEVICE");
  if (const auto visible = environment_variable("CUDA_VISIBLE_DEVICES");
      visible && ((no_device && *visible != "0") ||
                  (driver_lists_it && (visible->empty() || visible->starts_with('-')))))
    return hidden_by("CUDA_VISIBLE_DEVICES", *visible);
  if (is_there("/proc/driver/nvidia/version") && !is_there("/dev/nvidiactl")) {
    return diagnosis{verdict::device_hidden,
                     "NVIDIA's driver is loaded, but /dev/nvidiactl is absent.",
                     "Start the container with `docker run --gpus all` or `apptainer run --nv`; "
                     "outside one, run `nvidia-modprobe -u -c 0`."};
  }
  if (const auto status = answers(cuda.output, "status");
      !status.empty() && !cuda.says("STUB_LIBRARY")) {
    return diagnosis{
        verdict::no_driver,
        fmt::format("NVIDIA's library is installed, but does not start: error {}.", status[0]),
        "After installing or upgrading nvidia-driver, reboot. `nvidia-smi` must then list the "
        "card."};
  }
  if (driver_lists_it)
    return diagnosis{verdict::no_driver,
                     "The display driver works, but its libcuda.so.1 is missing.",
                     "sudo apt install libcuda1"};
  return diagnosis{
      verdict::no_driver,
      has_card ? "The NVIDIA card has no CUDA driver." : "No NVIDIA card or driver was found.",
      fmt::format("{}sudo apt install linux-headers-amd64 nvidia-driver libcuda1, and reboot.",
                  has_card ? "" : "If there is a card: ")};
}

std::optional<diagnosis> amd_fault(bool has_card) {
  if (!is_there("/dev/kfd")) {
    return diagnosis{verdict::no_driver,
                     has_card ? "The AMD card has no compute driver: /dev/kfd is absent."
                              : "No AMD card or driver was found.",
                     fmt::format("{}sudo apt install firmware-amd-graphics, and reboot.",
                                 has_card ? "" : "If there is a card: ")};
  }
  if (access("/dev/kfd", R_OK | W_OK) != 0)
    return diagnosis{verdict::device_hidden, "This user may not open /dev/kfd.",
                     "sudo usermod -aG render $USER, and log in again."};
  for (const char* name : {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    if (const auto visible = environment_variable(name);
        visible && (visible->empty() || visible->starts_with('-')))
      return hidden_by(name, *visible);
  }
  return std::nullopt;
}

}  // namespace

bool machine::has(vendor maker) const {
  return std::ranges::count(cards, maker, &card::vendor) > 0;
}

int machine::capability() const {
  return cards.empty() || cards[0].capability == 0 ? 80 : cards[0].capability;
}

machine survey(workshop& shop) {
  auto asking =
      std::async(std::launch::async, [&] { return shop.ask_driver("cuda", survey_share); });
  machine found{.cards = cards_of_nvidia_smi(shop)};
  const outcome cuda = asking.get();
  if (found.cards.empty()) found.cards = cards_of_cuda(cuda);
  const bool driver_lists_it = !found.cards.empty();
  for (const card& each : cards_on_the_bus()) {
    if (each.vendor != vendor::nvidia || !driver_lists_it) found.cards.push_back(each);
  }
  found.nvidia_fault = nvidia_fault(cuda, found.has(vendor::nvidia), driver_lists_it);
  found.amd_fault = amd_fault(found.has(vendor::amd));
  return found;
}

std::vector<std::string> answers(const std::string& output, const std::string& key) {
  std::vector<std::string> found;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key + " ")) found.push_back(line.substr(key.size() + 1));
  }
  return found;
}

}  // namespace bkma::cli::doctor
