#include "text_file.hpp"

#include "common/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>
#include <utility>

namespace bkma::mem {

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream all(text);
  return {std::istream_iterator<std::string>(all), {}};
}

text_file::text_file(std::filesystem::path path, const char* formats)
    : path_(std::move(path)), formats_(formats), file_(nullptr, gzclose) {
  // Events are read twice, which a pipe cannot be.
  if (!std::filesystem::is_regular_file(path_)) fail("{} is not a file", path_.string());
  file_.reset(gzopen(path_.c_str(), "rb"));
  if (!file_) fail("cannot read {}: {}", path_.string(), std::generic_category().message(errno));
}

bool text_file::read_line() {
  constexpr std::size_t longest = 1U << 20U;
  line_.clear();
  ++line_number_;
  for (int letter = 0; (letter = gzgetc(file_.get())) >= 0;) {
    if (std::exchange(after_return_, letter == '\r') && letter == '\n') continue;
    if (letter == '\n' || letter == '\r') return true;
    if (letter == 0) {
      if (line_.starts_with("\xFF\xFE") || line_.starts_with("\xFE\xFF"))
        refuse("this is UTF-16; save it as UTF-8");
      refuse_format("this is not plain text");
    }
    if (line_.size() == longest) refuse("a line has at most 1 MiB");
    line_ += static_cast<char>(letter);
  }
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status != Z_OK) refuse("the compressed data is truncated or damaged");
  if (line_.empty()) line_number_ = std::max<std::int64_t>(line_number_ - 1, 1);
  return !line_.empty();
}

bool text_file::advance() {
  while (read_line()) {
    if (line_number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
    line_.erase(line_.find_last_not_of(" \t") + 1).erase(0, line_.find_first_not_of(" \t"));
    line_ = apps::lower_case(std::move(line_));
    if (!line_.empty()) return true;
  }
  return false;
}

std::vector<std::string> text_file::words() const {
  return words_of(line_.substr(0, line_.find('#')));
}

std::string text_file::place(std::int64_t line) const {
  return fmt::format("{}, line {}", path_.string(), line > 0 ? line : line_number_);
}

double text_file::number(std::string word, double least, double most, std::int64_t line) {
  const std::string shown = word.substr(0, 40);
  // Fortran writes exponents so.
  std::ranges::replace(word, 'd', 'e');
  const char* end = word.data() + word.size();
  const bool has_plus = word.starts_with('+') && !word.starts_with("+-");
  double value = 0;
  const auto parsed = std::from_chars(word.data() + (has_plus ? 1 : 0), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(value))
    refuse_at(line, "'{}' is not a number", shown);
  if (value < least || value > most) refuse_at(line, "{} is not from {} to {}", shown, least, most);
  checksum_ = checksum_with(checksum_, value + 0.0);
  return value;
}

std::int64_t text_file::whole(const std::string& word, double least, double most,
                              std::int64_t line) {
  const double value = number(word, least, most, line);
  if (value != std::floor(value)) refuse_at(line, "{} is not a whole number", value);
  return static_cast<std::int64_t>(value);
}

std::uint32_t text_file::take_checksum() { return std::exchange(checksum_, 0); }

}  // namespace bkma::mem
