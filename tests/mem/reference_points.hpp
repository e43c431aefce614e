// MadGraph's values for a process, from a file in references/.
#pragma once

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

class reference_points {
 public:
  static constexpr double tolerance = 1e-10;

  reference_points(const std::string& path, int particles) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with('#')) continue;
      std::istringstream words(line);
      const std::vector<double> numbers{std::istream_iterator<double>(words), {}};
      if (std::ssize(numbers) != 1 + 4 * particles)
        throw std::runtime_error(path + ": a line is not a point of this process");
      squares_.push_back(numbers[0]);
      momenta_.insert(momenta_.end(), numbers.begin() + 1, numbers.end());
    }
    if (squares_.empty()) throw std::runtime_error(path + ": cannot read any point");
  }

  std::size_t size() const { return squares_.size(); }
  /// [point][particle][4]
  const std::vector<double>& momenta() const { return momenta_; }

  /// The largest relative error of results that go through the points once or more. A NaN, or too
  /// few results, is an infinite error.
  double worst_error(const std::vector<double>& results) const {
    constexpr double infinite = std::numeric_limits<double>::infinity();
    double worst = results.size() < size() ? infinite : 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double error = std::abs(results[i] / squares_[i % size()] - 1);
      worst = std::max(worst, std::isnan(error) ? infinite : error);
    }
    return worst;
  }

  template <class Process>
  std::vector<double> evaluate(const Process& process) const {
    const auto* rows = reinterpret_cast<const double(*)[4]>(momenta_.data());
    std::vector<double> results;
    for (std::size_t i = 0; i < size(); ++i)
      results.push_back(process(rows + i * Process::particles));
    return results;
  }

 private:
  std::vector<double> squares_;
  std::vector<double> momenta_;
};
