#include "xml_scanner.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace bkma::mem {
namespace {

constexpr std::string_view cdata_end = "]]>";

/// The name of the tag that starts this text, as `xml_piece::tag` has it.
std::string tag_name(std::string_view text) {
  const bool closes = text.starts_with("</");
  text.remove_prefix(closes ? 2 : 1);
  text = text.substr(0, text.find_first_of(" \t/<>"));
  return std::string(closes ? "/" : "").append(text.substr(text.rfind(':') + 1));
}

}  // namespace

std::optional<xml_piece> xml_scanner::next(bool cdata_is_text) {
  if (at_ >= file_.line().size()) {
    at_ = 0;
    if (!file_.advance()) {
      if (section_end_.empty()) return {};
      file_.refuse("the file is truncated, or what opens in line {} lacks its '{}'", section_line_,
                   section_end_);
    }
  }
  xml_piece piece{.line = file_.line_number()};
  while (!rest().empty()) {
    if (!section_end_.empty()) {
      if (skip(section_end_)) {
        section_end_ = {};
      } else {
        read_letter(piece, !cdata_is_text || section_end_ != cdata_end);
      }
    } else if (is_at_tag(piece)) {
      read_tag(piece);
      break;
    } else if (!open_section() && !read_reference(piece)) {
      read_letter(piece, false);
    }
  }
  return piece;
}

bool xml_scanner::skip(std::string_view text) {
  const bool found = rest().starts_with(text);
  if (found) at_ += text.size();
  return found;
}

bool xml_scanner::open_section() {
  if (rest().front() != '<') return false;
  if (skip("<!entity")) file_.refuse("XML entities are not expanded; use `xmllint --noent` first");
  using ends = std::pair<std::string_view, std::string_view>;
  const std::array<ends, 3> kinds{{{"<!--", "-->"}, {"<?", "?>"}, {"<![cdata[", cdata_end}}};
  return std::ranges::any_of(kinds, [&](const ends& kind) {
    if (!skip(kind.first)) return false;
    section_end_ = kind.second;
    section_line_ = file_.line_number();
    return true;
  });
}

/// XML writers spell some white space as a reference, such as `&#13;`.
bool xml_scanner::read_reference(xml_piece& piece) {
  if (!rest().starts_with("&#")) return false;
  const bool is_hex = rest().starts_with("&#x");
  const std::string_view digits = rest().substr(is_hex ? 3 : 2, 8);
  std::uint8_t letter = 0;
  const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), letter, is_hex ? 16 : 10);
  if (fault != std::errc{} || end == digits.end() || *end != ';') return false;
  at_ += rest().find(';') + 1;
  // A remark ends with its line.
  piece.has_remark = letter == '#' || (piece.has_remark && letter != '\n');
  if (!piece.has_remark) piece.text += static_cast<char>(letter);
  return true;
}

void xml_scanner::read_letter(xml_piece& piece, bool hidden) {
  const char letter = rest().front();
  if (letter == '#' && !hidden) piece.has_remark = true;
  if (!hidden && !piece.has_remark) {
    piece.text += letter;
  } else if (letter == '<' && tag_name(rest()) == "event") {
    ++hidden_events_;
  }
  ++at_;
}

/// A remark may mention a tag, but it cannot hide the end of the element that holds it.
bool xml_scanner::is_at_tag(const xml_piece& piece) const {
  if (rest().starts_with("</")) return true;
  if (piece.has_remark || rest().size() < 2 || rest()[0] != '<') return false;
  return (rest()[1] >= 'a' && rest()[1] <= 'z') || rest()[1] == '_';
}

/// Attributes may run over several lines. Another `<` shows that this one opened no tag.
void xml_scanner::read_tag(xml_piece& piece) {
  std::string name = tag_name(rest());
  piece.tag_starts_line = at_ == 0;
  ++at_;
  char quote = 0;
  char previous = 0;
  do {
    for (; !rest().empty(); ++at_) {
      const char letter = rest().front();
      if (letter == '<') return;
      if (letter == '>' && quote == 0) {
        ++at_;
        piece.tag = std::move(name);
        piece.closes_itself = previous == '/';
        return;
      }
      if (letter == quote) {
        quote = 0;
      } else if (quote == 0 && (letter == '"' || letter == '\'')) {
        quote = letter;
      }
      previous = letter;
    }
    at_ = 0;
  } while (file_.advance());
}

}  // namespace bkma::mem
