// Reading YAML in bounded time and memory.
#pragma once

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <sstream>

namespace apps {
namespace detail {

/// Follows a parse that builds nothing, and stops it where loading the text, or walking what was
/// loaded, would not end. A size is in bytes, with aliases written out.
class yaml_guard : public YAML::EventHandler {
 public:
  using mark = const YAML::Mark&;
  using text = const std::string&;

  /// yaml-cpp does not consume a token that can start no value, such as a comma after the closing
  /// brace, and finds empty documents in front of it for ever.
  void OnDocumentStart(mark at) override {
    if (at.pos == document_start_)
      throw YAML::ParserException(at, "a stray comma or other sign is outside any value");
    document_start_ = at.pos;
    anchored_sizes_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(mark at, YAML::anchor_t anchor) override { add_leaf(at, anchor, 0); }
  void OnScalar(mark at, text /*tag*/, YAML::anchor_t anchor, text value) override {
    add_leaf(at, anchor, value.size());
  }
  void OnAlias(mark at, YAML::anchor_t anchor) override {
    if (!anchored_sizes_.contains(anchor))
      throw YAML::ParserException(at, "an alias is inside the value that it stands for");
    grow(at, anchored_sizes_[anchor]);
  }

  void OnSequenceStart(mark at, text /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(at, anchor);
  }
  void OnMapStart(mark at, text /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(at, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::size_t deepest = 32;
  static constexpr std::size_t node_size = 16;
  static constexpr std::size_t largest_size = std::size_t{1} << 20;

  struct open_node {
    YAML::anchor_t anchor;
    std::size_t size_before;
  };

  void grow(mark at, std::size_t bytes) {
    size_ += bytes;
    if (size_ > largest_size)
      throw YAML::ParserException(at, "there are too many values, counting those of aliases");
  }

  void open(mark at, YAML::anchor_t anchor) {
    if (open_.size() == deepest) throw YAML::ParserException(at, "values are nested too deeply");
    open_.push_back({anchor, size_});
    grow(at, node_size);
  }

  void close() {
    anchored_sizes_[open_.back().anchor] = size_ - open_.back().size_before;
    open_.pop_back();
  }

  void add_leaf(mark at, YAML::anchor_t anchor, std::size_t bytes) {
    open(at, anchor);
    grow(at, bytes);
    close();
  }

  int document_start_ = -1;
  std::size_t size_ = 0;
  std::vector<open_node> open_;
  std::map<YAML::anchor_t, std::size_t> anchored_sizes_;
};

}  // namespace detail

/// As YAML::LoadAll, for a user's text of up to about 64 KiB. The documents are finite trees, and
/// small with their aliases written out. Throws YAML::Exception, whose `mark` has the line.
inline std::vector<YAML::Node> load_yaml(std::string text) {
  // UTF-16 and UTF-32, which yaml-cpp reads too, hold NUL bytes and cannot be taken byte by byte.
  if (text.find('\0') == std::string::npos) {
    YAML::Mark at;
    for (std::size_t k = 0; k < text.size(); ++k) {
      // YAML lets CR alone end a line, but yaml-cpp would run a comment on over the next lines.
      if (text[k] == '\r' && text[k + 1] != '\n') text[k] = '\n';
      if (text[k] == '\n') ++at.line;
      // yaml-cpp would take this byte for the end, and drop the rest.
      if (text[k] == '\4') throw YAML::ParserException(at, "there is a Ctrl-D character");
    }
  }
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  detail::yaml_guard guard;
  while (parser.HandleNextDocument(guard)) {
  }
  return YAML::LoadAll(text);
}

}  // namespace apps
