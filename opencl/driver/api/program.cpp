#include "entry.hpp"

#include <driver/program.hpp>

#include <cstring>

namespace bkma::opencl {
namespace {

using build_callback = void (*)(cl_program, void*);

/// Those listed, which must be `among` these, or else all of them.
std::vector<device*> chosen(const std::vector<device*>& among, cl_uint count,
                            const cl_device_id* listed) {
  std::vector<device*> devices;
  for (cl_device_id each : optional_array(listed, count))
    devices.push_back(among[place_among(among, each)]);
  return devices.empty() ? among : devices;
}

cl_program create_from_source(cl_context given, cl_uint count, const char** strings,
                              const std::size_t* lengths) {
  const auto owner = context::from(given);
  std::string source;
  for (std::size_t i = 0; const char* each : required_array(strings, count)) {
    require(each != nullptr, CL_INVALID_VALUE);
    const std::size_t length = lengths == nullptr ? 0 : lengths[i++];
    // A length often counts the closing zero, or more.
    source.append(each, strnlen(each, length == 0 ? PTRDIFF_MAX : length));
  }
  return std::make_shared<program>(owner, owner->devices, program::origin::source, source)
      ->publish();
}

cl_program create_from_binaries(cl_context given, cl_uint count, const cl_device_id* listed,
                                const std::size_t* lengths, const unsigned char** binaries,
                                cl_int* statuses) {
  const auto owner = context::from(given);
  require(count > 0 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
  const std::vector<device*> devices = chosen(owner->devices, count, listed);
  std::vector<image> images;
  cl_int worst = CL_SUCCESS;
  for (cl_uint i = 0; i < count; ++i) {
    const cl_int status = status_of([&] {
      require(lengths[i] > 0 && binaries[i] != nullptr, CL_INVALID_VALUE);
      auto found = from_binary({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
      if (!found || found->architecture > devices[i]->architecture) throw error(CL_INVALID_BINARY);
      images.push_back(*std::move(found));
    });
    if (statuses != nullptr) statuses[i] = status;
    if (status != CL_SUCCESS) worst = status;
  }
  require(worst == CL_SUCCESS, worst);
  return std::make_shared<program>(owner, devices, program::origin::binary, "", images)->publish();
}

request request_for(compiler_step step, const char* options, build_callback notify, void* data) {
  require(notify != nullptr || data == nullptr, CL_INVALID_VALUE);
  return {.step = step, .options = options == nullptr ? "" : options};
}

program::outcome make_for(program& target, cl_uint count, const cl_device_id* listed,
                          request asked) {
  asked.source = target.source;
  std::vector<std::pair<device*, request>> requests;
  for (device* each : chosen(target.devices, count, listed)) requests.emplace_back(each, asked);
  return target.make(requests);
}

void build_program(cl_program given, cl_uint count, const cl_device_id* listed, const char* options,
                   build_callback notify, void* data) {
  const auto target = program::from(given);
  request asked = request_for(compiler_step::build, options, notify, data);
  require(target->made_from != program::origin::link, CL_INVALID_OPERATION);
  const program::outcome outcome = make_for(*target, count, listed, std::move(asked));
  if (notify != nullptr) notify(given, data);
  require(outcome != program::outcome::bad_options, CL_INVALID_BUILD_OPTIONS);
  require(outcome == program::outcome::built, CL_BUILD_PROGRAM_FAILURE);
}

void compile_program(cl_program given, cl_uint count, const cl_device_id* listed,
                     const char* options, cl_uint header_count, const cl_program* headers,
                     const char** names, build_callback notify, void* data) {
  const auto target = program::from(given);
  request asked = request_for(compiler_step::compile, options, notify, data);
  optional_array(headers, header_count);
  for (std::size_t i = 0; const char* name : optional_array(names, header_count)) {
    require(name != nullptr, CL_INVALID_VALUE);
    asked.headers.emplace(name, program::from(headers[i++])->source);
  }
  require(target->made_from == program::origin::source, CL_INVALID_OPERATION);
  const program::outcome outcome = make_for(*target, count, listed, std::move(asked));
  if (notify != nullptr) notify(given, data);
  require(outcome != program::outcome::bad_options, CL_INVALID_COMPILER_OPTIONS);
  require(outcome == program::outcome::built, CL_COMPILE_PROGRAM_FAILURE);
}

/// A link that fails still gives a program, for its log, so this one returns its own status.
cl_program link_program(cl_context given, cl_uint count, const cl_device_id* listed,
                        const char* options, cl_uint input_count, const cl_program* inputs,
                        build_callback notify, void* data, cl_int* status) {
  cl_program linked = nullptr;
  const cl_int code = status_of([&] {
    const auto owner = context::from(given);
    const std::vector<device*> devices = chosen(owner->devices, count, listed);
    std::vector<std::pair<device*, request>> requests;
    for (device* on : devices) {
      request asked = request_for(compiler_step::link, options, notify, data);
      for (cl_program each : required_array(inputs, input_count)) {
        const auto compiled = program::from(each)->build_for(on).compiled;
        if (compiled && compiled->kind != image_kind::executable)
          asked.objects.push_back(compiled->code);
      }
      if (asked.objects.empty()) continue;
      require(asked.objects.size() == input_count, CL_INVALID_OPERATION);
      requests.emplace_back(on, std::move(asked));
    }
    require(!requests.empty(), CL_INVALID_OPERATION);
    const auto made = std::make_shared<program>(owner, devices, program::origin::link);
    const program::outcome outcome = made->make(requests);
    require(outcome != program::outcome::bad_options, CL_INVALID_LINKER_OPTIONS);
    linked = made->publish();
    if (notify != nullptr) notify(linked, data);
    require(outcome == program::outcome::built, CL_LINK_PROGRAM_FAILURE);
  });
  if (status != nullptr) *status = code;
  return linked;
}

std::vector<std::string> binaries_of(const program& asked) {
  std::vector<std::string> binaries;
  for (device* each : asked.devices) {
    const auto compiled = asked.build_for(each).compiled;
    binaries.push_back(compiled ? to_binary(*compiled) : "");
  }
  return binaries;
}

answer describe(const program& asked, cl_program_info name) {
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return as<cl_uint>(asked.references());
    case CL_PROGRAM_CONTEXT: return as<cl_context>(asked.owner.get());
    case CL_PROGRAM_NUM_DEVICES: return as<cl_uint>(asked.devices.size());
    case CL_PROGRAM_DEVICES: return list_of<cl_device_id>(asked.devices);
    case CL_PROGRAM_SOURCE: return asked.source;
    case CL_PROGRAM_NUM_KERNELS: return as<std::size_t>(asked.kernels().size());
    case CL_PROGRAM_KERNEL_NAMES: {
      std::string names;
      for (const auto& each : asked.kernels()) names += (names.empty() ? "" : ";") + each.name;
      return names;
    }
    case CL_PROGRAM_BINARY_SIZES: {
      std::vector<std::size_t> lengths;
      for (const std::string& each : binaries_of(asked)) lengths.push_back(each.size());
      return list_of<std::size_t>(lengths);
    }
    default: throw error(CL_INVALID_VALUE);
  }
}

void program_info(cl_program given, cl_program_info name, std::size_t room, void* value,
                  std::size_t* size) {
  const auto asked = program::from(given);
  if (name != CL_PROGRAM_BINARIES) return describe(*asked, name).write(room, value, size);
  // Here the value is an input: where each binary is to go.
  const std::size_t needed = asked->devices.size() * sizeof(char*);
  require(value == nullptr || room >= needed, CL_INVALID_VALUE);
  if (size != nullptr) *size = needed;
  if (value == nullptr) return;
  for (auto* const* place = static_cast<char**>(value); const auto& each : binaries_of(*asked)) {
    if (*place != nullptr) std::ranges::copy(each, *place);
    ++place;
  }
}

cl_program_binary_type binary_type(const image* compiled) {
  if (compiled == nullptr) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (compiled->kind) {
    case image_kind::object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    case image_kind::library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    default: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

answer build_info(cl_program given, cl_device_id member, cl_program_build_info name) {
  const program::build asked = program::from(given)->build_for(member);
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return as<cl_build_status>(asked.status);
    case CL_PROGRAM_BUILD_OPTIONS: return asked.options;
    case CL_PROGRAM_BUILD_LOG: return asked.log;
    case CL_PROGRAM_BINARY_TYPE:
      return as<cl_program_binary_type>(binary_type(asked.compiled.get()));
    default: throw error(CL_INVALID_VALUE);
  }
}

}  // namespace

void add_program_calls(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = entry<create_from_source>;
  table.clCreateProgramWithBinary = entry<create_from_binaries>;
  table.clBuildProgram = entry<build_program>;
  table.clCompileProgram = entry<compile_program>;
  table.clLinkProgram = link_program;
  table.clRetainProgram = entry<retain<program>>;
  table.clReleaseProgram = entry<release<program>>;
  table.clGetProgramInfo = entry<program_info>;
  table.clGetProgramBuildInfo = entry<build_info>;
}

}  // namespace bkma::opencl
