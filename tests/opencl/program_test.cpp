#include "fixture.hpp"

#include <csignal>

namespace {

constexpr const char* twice = "kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }";

bool mentions(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

TEST_F(opencl, a_failed_build_has_its_cause_in_the_log) {
  const std::pair<const char*, const char*> cases[] = {
      {"kernel void k() {\n  missing = 1;\n}", "program.cl:2:3: error"},
      {"int absent(int);\nkernel void k(global int* a) { *a = absent(1); }", "'absent' is neither"},
      {"kernel void k(global int* a) { *a = get_sub_group_size(); }", "get_sub_group_size"},
      {"kernel void k(read_only image2d_t a) {}", "has no images"},
      {"kernel void k(global half* a) { *a += 1; }", "half"},
      {"int f(int n) { return n ? f(n - 1) * 3 : get_work_dim(); }\n"
       "kernel void k(global int* a) { *a = f(*a); }",
       "'f' is recursive"},
      {"kernel void k(constant char* a) { printf(a, 1); }", "must be a string literal"}};
  for (const auto& [source, cause] : cases) {
    const cl::Program program(context, source);
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build());
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    EXPECT_TRUE(mentions(log, cause)) << log;
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_ERROR);
    EXPECT_CODE(CL_INVALID_PROGRAM_EXECUTABLE, cl::Kernel(program, "k"));
  }
}

TEST_F(opencl, options_reach_the_compiler_and_unknown_ones_do_not) {
  const cl::Program program(context, "#warning mind\nkernel void NAME() { BODY }");
  program.build("-D NAME=first \"-DBODY=int a = 1;\"\n-cl-mad-enable -cl-std=CL1.1");
  EXPECT_EQ(program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), "first");
  EXPECT_TRUE(mentions(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), "warning: mind"));
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build("-DBODY= -Werror"));
  for (const char* options : {"-load x.so", "-cl-std=CLC++", "-cl-std=CL1.5",
                              "-cl-std=", "-cl-nv-arch -w", "-Wp,-x", "-D", "-create-library"})
    EXPECT_CODE(CL_INVALID_BUILD_OPTIONS, program.build(options)) << options;
  program.build("-DBODY= -w");
  EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), "");
  const cl::Kernel attached(program, "NAME");
  EXPECT_CODE(CL_INVALID_OPERATION, program.build("-DBODY="));
}

TEST_F(opencl, the_options_of_common_hosts_leave_the_code_as_it_is) {
  const auto binary_with = [&](const char* options) {
    return built(twice, options).getInfo<CL_PROGRAM_BINARIES>().at(0);
  };
  const bytes plain = binary_with("");
  // With no options, this constructor passes -cl-std=CL2.0.
  EXPECT_EQ(cl::Program(context, twice, true).getInfo<CL_PROGRAM_BINARIES>().at(0), plain);
  for (const char* options :
       {"-cl-std=CL3.0 -Werror -cl-uniform-work-group-size -cl-no-subgroup-ifp",
        "-cl-std=CL1.0 -cl-std=cl2.0 -O3 -Wall -Wno-unused-variable",
        "-cl-nv-cstd=CL1.2 -cl-nv-arch sm_35 -nv-line-info"})
    EXPECT_EQ(binary_with(options), plain) << options;
  EXPECT_EQ(binary_with("-O0"), binary_with("-cl-opt-disable"));
}

TEST_F(opencl, a_later_language_builds_only_what_uses_none_of_its_features) {
  const char* guarded =
      "#if __OPENCL_C_VERSION__ >= 200\nkernel void later() {}\n#else\nkernel void plain() "
      "{}\n#endif";
  const cl::Program fallen_back = built(guarded, "-cl-std=CL2.0");
  EXPECT_EQ(fallen_back.getInfo<CL_PROGRAM_KERNEL_NAMES>(), "plain");
  EXPECT_EQ(fallen_back.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), "");
  for (const char* source :
       {"void set(int* at) { *at = 1; }\nkernel void k(global int* a) { set(a); }",
        "kernel void k(global int* a) { *(int*)a = 1; }",
        "int count;\nkernel void k() { ++count; }",
        "kernel void k(global int* a) { static global int count; *a = ++count; }",
        "kernel void k(global atomic_int* a) { atomic_fetch_add(a, 1); }",
        "kernel void k(global int* a) { *a = work_group_reduce_add(*a); }",
        "kernel void k(read_only pipe int from) {}",
        "kernel void k(global int* a) { *a = ^{ return 1; }(); }"}) {
    const cl::Program program(context, source);
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build("-cl-std=CL2.0")) << source;
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    EXPECT_TRUE(mentions(log, "program.cl:1:")) << log;
    EXPECT_TRUE(mentions(log, "ask for CL2.0, but the device has OpenCL C 1.2")) << log;
  }
}

TEST_F(opencl, builds_do_not_depend_on_how_the_program_treats_its_children) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(built(twice).getInfo<CL_PROGRAM_KERNEL_NAMES>(), "twice");
  std::signal(SIGCHLD, before);
}

TEST_F(opencl, a_damaged_binary_is_refused) {
  const bytes whole = built(twice).getInfo<CL_PROGRAM_BINARIES>().at(0);
  const auto load = [&](const bytes& binary) { cl::Program(context, {device}, {binary}).build(); };
  EXPECT_CODE(CL_SUCCESS, load(whole));
  for (std::size_t place = 0; place < whole.size(); ++place) {
    bytes changed = whole;
    changed[place] ^= 1U << below(8);
    EXPECT_CODE(CL_INVALID_BINARY, load(changed)) << place;
    if (place > 0) {
      EXPECT_CODE(CL_INVALID_BINARY, load({whole.begin(), whole.begin() + place})) << place;
    }
  }
}

/// `twice`, for sm_60, in the first format of binary.
cl::Program from_format_1(const cl::Context& context, const cl::Device& device) {
  std::ifstream file(BKMA_TEST_KERNELS "/format_1.bin", std::ios::binary);
  cl::Program stored(context, {device}, {bytes(std::istreambuf_iterator<char>(file), {})});
  stored.build();
  return stored;
}

TEST_F(opencl, a_stored_binary_opens) {
  EXPECT_EQ(cl::Kernel(from_format_1(context, device), "twice").getInfo<CL_KERNEL_NUM_ARGS>(), 1U);
}

TEST_F(on_a_card, a_stored_binary_runs) {
  const cl::Buffer values = buffer_of(std::vector{3, 4, 5});
  queue.enqueueNDRangeKernel(kernel_with(from_format_1(context, device), "twice", values), 1, 2);
  EXPECT_EQ(contents<int>(values), (std::vector{3, 8, 10}));
}

/// Through a library, and through the binary of one object.
cl::Program linked_from_parts(const cl::Context& context, const cl::Device& device) {
  const cl::Program header(context, "int triple(int);");
  const cl::Program caller(
      context, "#include \"in/parts.h\"\nkernel void k(global int* a) { *a = triple(*a); }");
  const char* name = "in/parts.h";
  EXPECT_EQ(clCompileProgram(caller(), 0, nullptr, "", 1, &header(), &name, nullptr, nullptr), 0);
  const cl::Program callee(context, "int triple(int x) { return 3 * x + get_global_offset(0); }");
  callee.compile();
  EXPECT_CODE(CL_LINK_PROGRAM_FAILURE, cl::linkProgram({caller}));
  EXPECT_CODE(CL_LINK_PROGRAM_FAILURE, cl::linkProgram({caller, callee, callee}));
  EXPECT_CODE(CL_INVALID_LINKER_OPTIONS, cl::linkProgram({caller, callee}, "-DX"));
  const cl::Program stored(context, {device}, callee.getInfo<CL_PROGRAM_BINARIES>());
  const cl::Program library = cl::linkProgram({stored}, "-create-library");
  EXPECT_EQ(library.getBuildInfo<CL_PROGRAM_BINARY_TYPE>(device),
            cl_uint{CL_PROGRAM_BINARY_TYPE_LIBRARY});
  return cl::linkProgram({caller, library});
}

TEST_F(opencl, programs_link) {
  EXPECT_EQ(linked_from_parts(context, device).getInfo<CL_PROGRAM_KERNEL_NAMES>(), "k");
}

TEST_F(on_a_card, a_linked_program_runs_from_its_binary) {
  const cl::Program stored(context, {device},
                           linked_from_parts(context, device).getInfo<CL_PROGRAM_BINARIES>());
  stored.build();
  const cl::Buffer value = buffer_of(std::vector{5});
  queue.enqueueNDRangeKernel(kernel_with(stored, "k", value), 100, 1);
  EXPECT_EQ(contents<int>(value)[0], 115);
}

TEST_F(opencl, each_device_gets_code_for_its_own_architecture) {
  const cl::Context shared(CL_DEVICE_TYPE_GPU);
  const auto devices = shared.getInfo<CL_CONTEXT_DEVICES>();
  const auto binaries = cl::Program(shared, twice, true).getInfo<CL_PROGRAM_BINARIES>();
  const auto generation = [](const cl::Device& each) {
    return std::min(9U, each.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>());
  };
  for (std::size_t i = 0; i < devices.size(); ++i) {
    EXPECT_GE(generation(devices[i]), 6U);
    const std::string target = ".target sm_" + std::to_string(generation(devices[i]));
    EXPECT_TRUE(mentions({binaries[i].begin(), binaries[i].end()}, target.c_str()));
    if (generation(devices[i]) < generation(devices[0])) {
      EXPECT_CODE(CL_INVALID_BINARY, cl::Program(shared, {devices[i]}, {binaries[0]}));
    }
  }
}

}  // namespace
