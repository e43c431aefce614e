// A folder that one run has to itself, and whose files are whole whenever the run is killed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

namespace vlasov {

namespace file_names {

inline constexpr const char* case_file = "resolved.yaml";
inline constexpr const char* checkpoint = "checkpoint.h5";
inline constexpr const char* series = "series.h5";
inline constexpr const char* field_plot = "field.svg";
inline constexpr const char* phase_plot = "phase_space.svg";
inline constexpr const char* conservation_plot = "conservation.svg";
std::string snapshot(std::int64_t step);

}  // namespace file_names

/// What to do about the files of an earlier run.
enum class earlier_output : std::uint8_t { refuse, remove, continue_it };

struct output_request {
  std::filesystem::path folder;
  earlier_output earlier;
  /// Files that the run has read, and must neither remove nor replace.
  std::vector<std::filesystem::path> inputs;
  /// The run goes on from the folder's own case file, which then stays as the user has it.
  bool keeps_case_file = false;
};

class output_folder {
 public:
  /// Makes the folder. Refuses one that is in use, cannot be written, has less room than `bytes`,
  /// or has an input under the name of an output.
  output_folder(const output_request& wanted, double bytes);

  /// `fill` writes the path that it is given. That file takes the name once it is on the disk.
  void publish(const std::string& name,
               const std::function<void(const std::filesystem::path&)>& fill) const;
  void publish_text(const std::string& name, const std::string& text) const;

 private:
  class descriptor {
   public:
    descriptor(const std::filesystem::path& path, int flags);
    descriptor(const descriptor&) = delete;
    descriptor& operator=(const descriptor&) = delete;
    ~descriptor();

    int number() const { return number_; }

   private:
    int number_;
  };

  std::filesystem::path path_;
  descriptor folder_;
};

}  // namespace vlasov
