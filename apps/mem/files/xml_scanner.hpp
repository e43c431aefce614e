// Splits XML into text and tags. An XML library would refuse many real LHE files: generators write
// bare & and < signs, terminal colours and unmatched tags, and text after the last tag.
#pragma once

#include "text_file.hpp"

#include <optional>

namespace bkma::mem {

/// The text up to the next tag or the end of the line, and that tag.
struct xml_piece {
  /// Without XML's comments, and without a remark, which is LHE's comment that starts with `#`.
  std::string text;
  std::int64_t line = 0;
  bool has_remark = false;
  /// Such as "event" or "/event", without any namespace. Empty at the end of a line.
  std::string tag;
  bool tag_starts_line = false;
  /// The tag is its own end, as in `<event/>`.
  bool closes_itself = false;
};

class xml_scanner {
 public:
  /// The file is at its first line.
  explicit xml_scanner(text_file& file) : file_(file) {}

  /// A CDATA section is either text or passed over like a comment.
  std::optional<xml_piece> next(bool cdata_is_text);

  /// How many `<event>` tags were passed over in comments, remarks and CDATA sections.
  std::int64_t hidden_events() const { return hidden_events_; }

 private:
  std::string_view rest() const { return std::string_view(file_.line()).substr(at_); }
  bool skip(std::string_view text);
  bool open_section();
  bool read_reference(xml_piece& piece);
  void read_letter(xml_piece& piece, bool hidden);
  bool is_at_tag(const xml_piece& piece) const;
  void read_tag(xml_piece& piece);

  text_file& file_;
  std::size_t at_ = 0;
  /// What will end the comment, processing instruction or CDATA section that is open, if one is.
  std::string_view section_end_;
  std::int64_t section_line_ = 0;
  std::int64_t hidden_events_ = 0;
};

}  // namespace bkma::mem
