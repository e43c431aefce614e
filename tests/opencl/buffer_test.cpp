#include "fixture.hpp"

#include <set>

namespace {

using triple = std::array<std::size_t, 3>;

struct layout {
  triple origin;
  std::size_t row, slice;

  std::vector<std::size_t> places(const triple& region) const {
    std::vector<std::size_t> all;
    for (std::size_t z = 0; z < region[2]; ++z) {
      for (std::size_t y = 0; y < region[1]; ++y) {
        for (std::size_t x = 0; x < region[0]; ++x)
          all.push_back((origin[2] + z) * slice + (origin[1] + y) * row + origin[0] + x);
      }
    }
    return all;
  }
};

cl::Buffer part_of(cl::Buffer whole, std::size_t origin, std::size_t size, cl_mem_flags flags = 0) {
  const cl_buffer_region region{origin, size};
  return whole.createSubBuffer(flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

TEST_F(opencl, transfers_touch_only_their_range_of_a_sub_buffer) {
  bytes expected = random_bytes(1000);
  const bytes given = random_bytes(100);
  const cl::Buffer whole = buffer_of(expected);
  const cl::Buffer part = part_of(whole, 256, 500);
  queue.enqueueWriteBuffer(part, CL_FALSE, 3, 100, given.data());
  queue.enqueueCopyBuffer(part, whole, 3, 900, 50);
  std::ranges::copy(given, expected.begin() + 259);
  std::copy_n(given.begin(), 50, expected.begin() + 900);
  EXPECT_EQ(contents(whole), expected);
}

TEST_F(opencl, fills_repeat_every_size_of_pattern) {
  const auto check = [&]<std::size_t Size>(std::array<unsigned char, Size> pattern) {
    for (const std::size_t period : {Size, std::size_t{2}}) {
      const bytes unit = random_bytes(period);
      for (std::size_t i = 0; i < Size; ++i) pattern[i] = unit[i % period];
      bytes expected = random_bytes(200000);
      const cl::Buffer buffer = buffer_of(expected);
      const std::size_t count = (100000 + below(90000)) / Size * Size;
      queue.enqueueFillBuffer(buffer, pattern, 3 * Size, count);
      for (std::size_t i = 0; i < count; ++i) expected[3 * Size + i] = pattern[i % Size];
      EXPECT_TRUE(contents(buffer) == expected) << Size << " bytes, period " << period;
    }
  };
  [&]<int... Power>(std::integer_sequence<int, Power...>) {
    (check(std::array<unsigned char, 1U << Power>{}), ...);
  }(std::make_integer_sequence<int, 8>());
}

TEST_F(opencl, rectangles_move_their_bytes_and_no_others) {
  for (int trial = 0; trial < 200; ++trial) {
    const triple region{1 + below(9), 1 + below(5), 1 + below(4)};
    const auto any_layout = [&] {
      const std::size_t row = region[0] + below(7);
      return layout{{below(9), below(3), below(3)}, row, row * (region[1] + below(3))};
    };
    const layout a = any_layout();
    const layout b = any_layout();
    const bytes from = random_bytes(1000);
    bytes to = random_bytes(1000);
    bytes expected = to;
    const auto sources = a.places(region);
    for (std::size_t i = 0; const std::size_t place : b.places(region))
      expected[place] = from[sources[i++]];

    const cl::Buffer source = buffer_of(from);
    const cl::Buffer copied = buffer_of(to);
    const cl::Buffer written = buffer_of(to);
    queue.enqueueCopyBufferRect(source, copied, a.origin, b.origin, region, a.row, a.slice, b.row,
                                b.slice);
    queue.enqueueWriteBufferRect(written, CL_FALSE, b.origin, a.origin, region, b.row, b.slice,
                                 a.row, a.slice, from.data());
    queue.enqueueReadBufferRect(source, CL_TRUE, a.origin, b.origin, region, a.row, a.slice, b.row,
                                b.slice, to.data());
    ASSERT_EQ(to, expected);
    ASSERT_EQ(contents(copied), expected);
    ASSERT_EQ(contents(written), expected);

    const layout c{b.origin, a.row, a.slice};
    std::set<std::size_t> touched(sources.begin(), sources.end());
    for (const std::size_t place : c.places(region)) touched.insert(place);
    EXPECT_CODE(touched.size() == 2 * sources.size() ? CL_SUCCESS : CL_MEM_COPY_OVERLAP,
                queue.enqueueCopyBufferRect(source, source, a.origin, c.origin, region, a.row,
                                            a.slice, c.row, c.slice));
  }
}

TEST_F(on_a_card, rows_may_be_further_apart_than_cuda_allows) {
  constexpr std::size_t pitch = std::size_t{1} << 31U;
  const cl::Buffer buffer(context, 0, pitch + 8);
  const bytes rows = random_bytes(16);
  queue.enqueueWriteBufferRect(buffer, CL_TRUE, triple{}, triple{}, triple{8, 2, 1}, pitch, 0, 0, 0,
                               rows.data());
  EXPECT_EQ(contents(part_of(buffer, pitch, 8)), bytes(rows.begin() + 8, rows.end()));
}

TEST_F(opencl, mappings_show_the_buffer_and_write_back_when_asked) {
  for (const cl_mem_flags kind :
       {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR}) {
    bytes host = random_bytes(512);
    bytes expected = host;
    const cl::Buffer whole(context, kind, host.size(), host.data());
    const cl::Buffer part = part_of(whole, 128, 256);
    for (const cl_map_flags access : {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}) {
      const auto mark = static_cast<unsigned char>(100 + access);
      queue.enqueueFillBuffer(whole, mark, 133, 1);
      auto* seen = static_cast<unsigned char*>(queue.enqueueMapBuffer(part, CL_TRUE, access, 5, 2));
      EXPECT_EQ(seen == &host[133], kind == CL_MEM_USE_HOST_PTR);
      EXPECT_EQ(part.getInfo<CL_MEM_MAP_COUNT>(), 1U);
      EXPECT_TRUE(access == CL_MAP_WRITE_INVALIDATE_REGION || seen[0] == mark);
      seen[0] = 1;
      seen[1] = 2;
      queue.enqueueUnmapMemObject(part, seen);
      EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueUnmapMemObject(part, seen));
      expected[133] = access == CL_MAP_READ ? mark : 1;
      if (access != CL_MAP_READ) expected[134] = 2;
      EXPECT_EQ(contents(whole), expected);
    }
  }
}

TEST_F(opencl, a_small_part_of_a_large_buffer_maps) {
  const cl::Buffer large(context, 0, 300U << 20U);
  queue.enqueueFillBuffer(large, 7, 1U << 28U, 8);
  auto* seen =
      static_cast<int*>(queue.enqueueMapBuffer(large, CL_TRUE, CL_MAP_WRITE, 1U << 28U, 8));
  seen[0] = seen[1] + 1;
  queue.enqueueUnmapMemObject(large, seen);
  EXPECT_EQ(contents<int>(part_of(large, 1U << 28U, 8)), (std::vector{8, 7}));
}

TEST_F(opencl, bad_buffers_are_refused) {
  double host = 0;
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, 0, 0));
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, 0, SIZE_MAX));
  EXPECT_CODE(CL_INVALID_VALUE, cl::Buffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8));
  EXPECT_CODE(CL_INVALID_VALUE,
              cl::Buffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, sizeof host, &host));
  EXPECT_CODE(CL_INVALID_HOST_PTR, cl::Buffer(context, CL_MEM_USE_HOST_PTR, 8));
  EXPECT_CODE(CL_INVALID_HOST_PTR, cl::Buffer(context, CL_MEM_READ_WRITE, sizeof host, &host));
  const cl::Buffer whole(context, CL_MEM_READ_ONLY, 512);
  EXPECT_CODE(CL_MISALIGNED_SUB_BUFFER_OFFSET, part_of(whole, 64, 8));
  EXPECT_CODE(CL_INVALID_VALUE, part_of(whole, 128, SIZE_MAX));
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, part_of(whole, 128, 0));
  EXPECT_CODE(CL_INVALID_VALUE, part_of(whole, 128, 8, CL_MEM_READ_WRITE));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, part_of(part_of(whole, 0, 256), 0, 8));
  EXPECT_CODE(CL_INVALID_OPERATION, cl::Image2D(context, 0, {CL_R, CL_FLOAT}, 4, 4));
}

TEST_F(opencl, bad_transfers_are_refused_before_any_write) {
  bytes host = random_bytes(256);
  const cl::Buffer buffer = buffer_of(host);
  const cl::Buffer hidden(context, CL_MEM_HOST_NO_ACCESS, 8);
  const cl::Buffer foreign(cl::Context(device), 0, 8);
  const bytes zeros(512);
  const auto write_rows = [&](triple origin, triple region, std::size_t row, std::size_t slice) {
    queue.enqueueWriteBufferRect(buffer, CL_TRUE, origin, triple{}, region, row, slice, 0, 0,
                                 zeros.data());
  };
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueWriteBuffer(buffer, CL_TRUE, 1, 256, zeros.data()));
  EXPECT_CODE(CL_INVALID_VALUE,
              queue.enqueueWriteBuffer(buffer, CL_TRUE, SIZE_MAX, 2, zeros.data()));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueFillBuffer(buffer, 0, 2, 8));
  EXPECT_CODE(CL_INVALID_VALUE, write_rows({}, {16, 17, 1}, 0, 0));
  EXPECT_CODE(CL_INVALID_VALUE, write_rows({}, {16, 2, 1}, 8, 0));
  EXPECT_CODE(CL_INVALID_VALUE, write_rows({}, {4, 2, 2}, 8, 20));
  EXPECT_CODE(CL_INVALID_VALUE, write_rows({0, std::size_t{1} << 60U, 0}, {16, 1, 1}, 0, 0));
  EXPECT_CODE(CL_MEM_COPY_OVERLAP,
              queue.enqueueCopyBuffer(buffer, part_of(buffer, 128, 64), 100, 0, 32));
  EXPECT_CODE(CL_INVALID_CONTEXT, queue.enqueueCopyBuffer(foreign, buffer, 0, 0, 8));
  EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueReadBuffer(hidden, CL_TRUE, 0, 8, host.data()));
  EXPECT_CODE(CL_INVALID_OPERATION, queue.enqueueMapBuffer(hidden, CL_TRUE, CL_MAP_READ, 0, 8));
  EXPECT_EQ(contents(buffer), host);
}

}  // namespace
