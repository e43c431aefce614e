#include "request.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <memory>
#include <system_error>

namespace bkma::opencl {

// NOLINTNEXTLINE: the macro's own code.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(request, step, architecture, options, source, file, headers,
                                   objects)

namespace {

void check_system(bool succeeded, const std::string& action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

/// Unlike a pipe, it never blocks and raises no SIGPIPE in the user's program.
class memory_file {
 public:
  explicit memory_file(const std::vector<std::uint8_t>& bytes = {})
      : file_(fdopen(memfd_create("bkma-opencl", MFD_CLOEXEC), "w+")) {
    check_system(file_ != nullptr, "cannot make a file in memory");
    if (bytes.empty()) return;
    check_system(std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1 &&
                     std::fseek(file_.get(), 0, SEEK_SET) == 0,
                 "cannot write to the compiler");
  }

  int descriptor() const { return fileno(file_.get()); }

  std::string contents() const {
    std::string bytes(lseek(descriptor(), 0, SEEK_END), '\0');
    check_system(pread(descriptor(), bytes.data(), bytes.size(), 0) == std::ssize(bytes),
                 "cannot read from the compiler");
    return bytes;
  }

 private:
  struct closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, closer> file_;
};

/// The status is 0 if the user's program collects its children itself, or has the system do so.
int run_to_end(std::string program, const std::array<memory_file, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < 3; ++number)
    posix_spawn_file_actions_adddup2(&actions, streams.at(number).descriptor(), number);
  char* const arguments[] = {program.data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw std::system_error(failure, std::generic_category(), "cannot start " + program);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

request parse_request(std::string_view bytes) { return nlohmann::json::from_msgpack(bytes); }

reply run_compiler(const std::filesystem::path& driver, const request& asked) try {
  const std::array streams = {memory_file(nlohmann::json::to_msgpack(asked)), memory_file(),
                              memory_file()};
  const int status = run_to_end(driver.parent_path() / "bkma/opencl/compiler", streams);
  const std::string output = streams[1].contents();
  reply answer{from_binary(output), output == bad_options_reply, streams[2].contents()};
  if (WIFSIGNALED(status))
    answer.log += fmt::format("error: the compiler was ended by signal {}\n", WTERMSIG(status));
  return answer;
} catch (const std::system_error& failure) {
  return {.log = fmt::format("error: {}\n", failure.what())};
}

}  // namespace bkma::opencl
