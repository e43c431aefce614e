// What the user asked for, from a file and from flags, before any default is filled in.
#pragma once

#include "plasma_case.hpp"

#include <filesystem>
#include <map>
#include <optional>
#include <span>

namespace YAML {
class Node;
}

namespace vlasov {

struct key {
  const char* name;
  const char* value;
  const char* help;
};

/// Each is a key of a case file and a flag. A file also has `preset` and the lists.
std::span<const key> keys();

struct range {
  double least;
  double most;
};

class settings {
 public:
  /// `origin` names the text in errors.
  static settings parse(const std::string& yaml, const std::string& origin);
  /// A preset's name, or else a case file's path.
  static settings named(const std::string& preset_or_file);

  /// A list has commas between its entries.
  void set(const std::string& name, const std::string& value);
  void erase(const std::string& name) { values_.erase(name); }

  bool has(const std::string& name) const { return values_.contains(name); }
  /// How many values a key has.
  std::size_t count(const std::string& name) const {
    return has(name) ? values_.at(name).size() : 0;
  }
  const std::optional<std::vector<population>>& populations() const { return populations_; }
  /// The entries of `species` or of `external_field`.
  std::span<const settings> list(const std::string& name) const;

  /// Each of these gives `otherwise` for a key that is absent, and refuses a value out of range.
  double real(const std::string& name, range allowed, double otherwise) const;
  index whole(const std::string& name, range allowed, index otherwise) const;
  /// One value stands for all.
  std::vector<double> reals(const std::string& name, range allowed,
                            std::vector<double> otherwise) const;
  std::vector<index> wholes(const std::string& name, range allowed,
                            std::vector<index> otherwise) const;
  /// The first choice is the default.
  std::string word(const std::string& name, std::span<const char* const> choices) const;

  /// As it was given, or empty.
  std::string text(const std::string& name) const;

 private:
  static settings from(const YAML::Node& mapping, const std::vector<std::string>& known);

  std::map<std::string, std::vector<std::string>> values_;
  std::optional<std::vector<population>> populations_;
  std::vector<settings> species_;
  std::vector<settings> external_field_;
};

inline constexpr const char* presets[] = {"landau", "two-stream", "bump-on-tail"};

bool is_preset(const std::string& name);

}  // namespace vlasov
