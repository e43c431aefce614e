// MadGraph's values with param_card.dat. Both files are in stored/process, the working folder.
#pragma once

#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace released {

struct point {
  double square;
  /// (E, px, py, pz) of each particle.
  std::vector<double> momenta;
};

inline point point_of(const std::string& process) {
  std::ifstream file("points.txt");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    double square = 0;
    if (words >> name >> square && name == process)
      return {square, {std::istream_iterator<double>(words), {}}};
  }
  throw std::runtime_error("points.txt has no point for " + process);
}

}  // namespace released
