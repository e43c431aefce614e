#include "hdf5.hpp"

#include "failure.hpp"

#include <hdf5_hl.h>

#include <cstdlib>

namespace vlasov::hdf5 {
namespace {

/// HDF5 describes a failed system call over several lines, with its buffer's address and much else.
/// The error number is all that a user needs.
std::string in_one_line(const std::string& reason) {
  constexpr std::string_view label = "errno = ";
  const std::size_t at = reason.rfind(label);
  if (at == std::string::npos) return "HDF5: " + reason.substr(0, reason.find('\n'));
  const auto number = static_cast<int>(std::strtol(&reason[at + label.size()], nullptr, 10));
  return std::generic_category().message(number);
}

template <class Status>
Status check(Status status) {
  if (status >= 0) return status;
  std::string innermost = "no reason given";
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* reason) -> herr_t {
    *static_cast<std::string*>(reason) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &innermost);
  fail("{}", in_one_line(innermost));
}

handle file_access() {
  // Its clean-up at exit crashes on a file that a full disk kept from closing.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  handle access(H5Pcreate(H5P_FILE_ACCESS));
  // This format has checksums on all of its own records.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  return access;
}

std::vector<hsize_t> sizes_of(const bkma::dims& shape) { return {shape.begin(), shape.end()}; }

handle space_of(const bkma::dims& shape) {
  return handle(H5Screate_simple(shape.rank(), sizes_of(shape).data(), nullptr));
}

bkma::dims one_row_of(bkma::dims shape, int row_axes) {
  for (int axis = 0; axis < shape.rank() - row_axes; ++axis) shape[axis] = 1;
  return shape;
}

void set_attribute(hid_t owner, const char* name, hid_t type, const void* value) {
  const handle attribute(
      H5Acreate2(owner, name, type, handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
}

/// Of fixed length: other strings go to a heap that has no checksum.
void set_text(hid_t owner, const char* name, const std::string& text) {
  check(H5LTset_attribute_string(owner, ".", name, text.c_str()));
}

handle single_value(hid_t owner, const char* name) {
  handle attribute(H5Aopen(owner, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(handle(H5Aget_space(attribute))) != 1)
    fail("{} is not one value", name);
  return attribute;
}

}  // namespace

void turn_off_locks() {
  // Unlike H5Pset_file_locking, every HDF5 from 1.10.1 on has this, and nothing overrides it.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);  // NOLINT(concurrency-mt-unsafe): see the header.
}

handle::handle(hid_t id) : id_(check(id)) {}

handle::~handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

void handle::close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

variable::variable(handle dataset, int row_axes)
    : dataset_(std::move(dataset)), row_axes_(row_axes) {
  hsize_t sizes[H5S_MAX_RANK];
  const int axes = check(H5Sget_simple_extent_dims(handle(H5Dget_space(dataset_)), sizes, nullptr));
  for (int axis = 0; axis < axes; ++axis) shape_.push_back(static_cast<index>(sizes[axis]));
}

handle variable::select(index row, std::size_t values) const {
  std::vector<hsize_t> start(static_cast<std::size_t>(shape_.rank()));
  for (int axis = shape_.rank() - row_axes_ - 1; axis >= 0; --axis) {
    start[axis] = static_cast<hsize_t>(row % shape_[axis]);
    row /= shape_[axis];
  }
  handle space = space_of(shape_);
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr,
                            sizes_of(one_row_of(shape_, row_axes_)).data(), nullptr));
  if (H5Sget_select_npoints(space) != static_cast<hssize_t>(values))
    fail("a variable of shape {} has no rows of {} values", to_string(shape_), values);
  return space;
}

void variable::write(index row, std::span<const double> values) const {
  check(H5Dwrite(dataset_, H5T_NATIVE_DOUBLE, space_of(one_row_of(shape_, row_axes_)),
                 select(row, values.size()), H5P_DEFAULT, values.data()));
}

void variable::read(index row, std::span<double> values) const {
  check(H5Dread(dataset_, H5T_NATIVE_DOUBLE, space_of(one_row_of(shape_, row_axes_)),
                select(row, values.size()), H5P_DEFAULT, values.data()));
}

file file::create(const std::filesystem::path& path) {
  const handle access = file_access();
  // With no cache of rows, a write that fails does so at once, and not in a destructor.
  check(H5Pset_cache(access, 0, 0, 0, 1));
  return file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

file file::open(const std::filesystem::path& path) {
  return file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, file_access()));
}

void file::set(const char* name, const std::string& text) const { set_text(file_, name, text); }
void file::set(const char* name, index value) const {
  set_attribute(file_, name, H5T_NATIVE_INT64, &value);
}
void file::set(const char* name, double value) const {
  set_attribute(file_, name, H5T_NATIVE_DOUBLE, &value);
}
bool file::has(const char* attribute) const { return check(H5Aexists(file_, attribute)) > 0; }

bool file::has_variable(const std::string& name) const {
  return check(H5Lexists(file_, name.c_str(), H5P_DEFAULT)) > 0;
}

std::string file::text(const char* name) const {
  const handle attribute = single_value(file_, name);
  const handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0)
    fail("{} is not text of a fixed length", name);
  std::string found(H5Tget_size(type), 0);
  check(H5Aread(attribute, type, found.data()));
  return found.substr(0, found.find('\0'));
}

index file::whole(const char* name) const {
  index value = 0;
  check(H5Aread(single_value(file_, name), H5T_NATIVE_INT64, &value));
  return value;
}

handle file::create_dataset(const std::string& name, const std::string& meaning,
                            const bkma::dims& shape, int row_axes) const {
  const handle layout(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_chunk(layout, shape.rank(), sizes_of(one_row_of(shape, row_axes)).data()));
  check(H5Pset_fletcher32(layout));
  handle dataset(H5Dcreate2(file_, name.c_str(), H5T_IEEE_F64LE, space_of(shape), H5P_DEFAULT,
                            layout, H5P_DEFAULT));
  set_text(dataset, "long_name", meaning);
  return dataset;
}

void file::add_coordinate(const std::string& name, const std::string& meaning,
                          std::span<const double> values) const {
  handle dataset = create_dataset(name, meaning, {std::ssize(values)}, 1);
  check(H5DSset_scale(dataset, name.c_str()));
  variable(std::move(dataset), 1).write(0, values);
}

variable file::add(const std::string& name, const std::string& meaning,
                   const std::vector<std::string>& axes, int row_axes) const {
  bkma::dims shape;
  for (const std::string& axis : axes) shape.push_back(find(axis, 1).shape()[0]);
  handle dataset = create_dataset(name, meaning, shape, row_axes);
  for (unsigned k = 0; k < axes.size(); ++k)
    check(H5DSattach_scale(dataset, handle(H5Dopen2(file_, axes[k].c_str(), H5P_DEFAULT)), k));
  return {std::move(dataset), row_axes};
}

variable file::find(const std::string& name, int row_axes) const {
  return {handle(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)), row_axes};
}

}  // namespace vlasov::hdf5
