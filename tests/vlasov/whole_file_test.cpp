// The writer that bkma-mem and the bkma command share.
#include "common/whole_file.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <fstream>
#include <sstream>

namespace {

namespace fs = std::filesystem;

class whole_file_test : public testing::Test {
 protected:
  whole_file_test() { fs::create_directory(folder); }
  ~whole_file_test() override {
    std::error_code left_behind;
    fs::remove_all(folder, left_behind);
  }

  static std::string text_of(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }

  static std::string failure_of(const fs::path& path, const std::string& text) try {
    apps::write_whole_file(path, text);
    return "";
  } catch (const std::runtime_error& failure) {
    return failure.what();
  }

  auto entries() const { return std::distance(fs::directory_iterator(folder), {}); }

  fs::path folder = fs::path(testing::TempDir()) / fmt::format("bkma-whole-file-{}", getpid());
  fs::path file = folder / "out";
};

TEST_F(whole_file_test, a_full_disk_leaves_the_earlier_file_and_no_other) {
  apps::write_whole_file(file, "earlier");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  // The short text fails only when it is flushed.
  const std::string late = failure_of(file, std::string(200, 'x'));
  const std::string early = failure_of(folder / "new", std::string(100000, 'x'));
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(late, "cannot write " + file.string() + ": File too large");
  EXPECT_EQ(early, "cannot write " + (folder / "new").string() + ": File too large");
  EXPECT_EQ(text_of(file), "earlier");
  EXPECT_EQ(entries(), 1);
  EXPECT_EQ(failure_of("/dev/full", "x"), "cannot write /dev/full: No space left on device");
}

TEST_F(whole_file_test, links_and_permissions_stay) {
  fs::create_symlink("out", folder / "link");
  apps::write_whole_file(folder / "link", "first");
  fs::permissions(file, fs::perms::owner_all);
  apps::write_whole_file(folder / "link", "second");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(text_of(file), "second");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  EXPECT_EQ(entries(), 2);
}

TEST_F(whole_file_test, pipes_and_open_descriptors_are_written_directly) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  apps::write_whole_file(file, "a longer text");
  for (const fs::path& path : {folder / "pipe", file}) {
    const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
    apps::write_whole_file(path == file ? fs::path(fmt::format("/dev/fd/{}", reader)) : path,
                           "new");
    char found[20] = {};
    EXPECT_EQ(read(reader, found, sizeof found - 1), 3);
    EXPECT_STREQ(found, "new");
    close(reader);
  }
}

TEST_F(whole_file_test, an_input_is_known_under_any_name) {
  apps::write_whole_file(file, "input");
  fs::create_symlink(file, folder / "soft");
  fs::create_hard_link(file, folder / "hard");
  for (const char* name : {"out", "./out", "soft", "hard"})
    EXPECT_THROW(apps::refuse_input_as_output(folder / name, file), std::runtime_error) << name;
  EXPECT_NO_THROW(apps::refuse_input_as_output(folder / "other", file));
  EXPECT_NO_THROW(apps::refuse_input_as_output("/dev/null", "/dev/null"));
}

}  // namespace
