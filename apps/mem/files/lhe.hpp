// Les Houches Event files.
#pragma once

#include "../simulation/detector.hpp"
#include "xml_scanner.hpp"

namespace bkma::mem {

struct lhe_event {
  /// The final ones. The hadrons of each tau come as one.
  std::vector<particle> particles;
  double weight;
};

class lhe_reader {
 public:
  /// The file is at its first line. Reads to the end of the beams' description, and refuses any
  /// beams but protons of this total energy.
  lhe_reader(text_file& file, double collision_energy);

  std::optional<lhe_event> next();
  /// About the part of the file that has been read.
  std::vector<std::string> warnings() const;

 private:
  struct word {
    std::string text;
    std::int64_t line;
  };

  void enter(const xml_piece& start);
  std::vector<std::string> next_own_words(bool cdata_is_text);
  void gather(std::vector<word>& words, std::size_t count);
  void check_rows(const std::vector<word>& words, std::size_t particles) const;
  void read_beams();
  lhe_event read_event();

  text_file& file_;
  xml_scanner scanner_;
  double collision_energy_;
  std::int64_t hidden_in_header_ = 0;
  /// "init" or "event" while such an element is open, and else empty.
  std::string element_;
  /// How many other elements are open inside it.
  std::int64_t depth_ = 0;
  /// Of the words that were read last.
  std::int64_t line_ = 0;
};

}  // namespace bkma::mem
