// As much of HDF5 as the run's files need. They follow netCDF's conventions, which xarray reads.
#pragma once

#include <bkma/core/dims.hpp>

#include <hdf5.h>

#include <filesystem>
#include <span>
#include <utility>
#include <vector>

namespace vlasov::hdf5 {

using bkma::index;

/// HDF5 refuses a file that it cannot lock, and many clusters' file systems have no locks. None is
/// needed, as a file never changes once it has its name. Call it before any other thread starts.
void turn_off_locks();

/// Owns an identifier. Throws HDF5's reason if it is not a valid one.
class handle {
 public:
  explicit handle(hid_t id);
  handle(handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  ~handle();

  operator hid_t() const { return id_; }
  /// Unlike the destructor, this reports a write that failed.
  void close();

 private:
  hid_t id_;
};

/// Numbers in FP64, stored in checksummed rows. A row is all of the last `row_axes` axes.
class variable {
 public:
  variable(handle dataset, int row_axes);

  const bkma::dims& shape() const { return shape_; }
  void write(index row, std::span<const double> values) const;
  void read(index row, std::span<double> values) const;

 private:
  handle select(index row, std::size_t values) const;

  handle dataset_;
  bkma::dims shape_;
  int row_axes_;
};

class file {
 public:
  static file create(const std::filesystem::path& path);
  static file open(const std::filesystem::path& path);
  void close() { file_.close(); }

  void set(const char* name, const std::string& text) const;
  void set(const char* name, index value) const;
  void set(const char* name, double value) const;
  bool has(const char* attribute) const;
  bool has_variable(const std::string& name) const;
  std::string text(const char* name) const;
  index whole(const char* name) const;

  void add_coordinate(const std::string& name, const std::string& meaning,
                      std::span<const double> values) const;
  /// `axes` are coordinates that were added before.
  variable add(const std::string& name, const std::string& meaning,
               const std::vector<std::string>& axes, int row_axes) const;
  variable find(const std::string& name, int row_axes) const;

 private:
  explicit file(hid_t id) : file_(id) {}

  handle create_dataset(const std::string& name, const std::string& meaning,
                        const bkma::dims& shape, int row_axes) const;

  handle file_;
};

}  // namespace vlasov::hdf5
