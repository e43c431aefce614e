#include "row_stage.hpp"

#include "positions.hpp"

#include <bkma/ops/copy.hpp>

namespace vlasov {
namespace {

/// A sixty-fourth of a process's share, within 16 MiB, but at least a row. It is the same on all.
index stage_size(const plasma_case& run, const processes& all) {
  index size = std::min(run.points() / all.count() / 64, index{1} << 21);
  for (const species& kind : run.plasma) size = std::max(size, kind.velocities());
  return size;
}

}  // namespace

row_stage::row_stage(const bkma::queue& on, const plasma_case& run, const processes& all,
                     const process_grid& grid)
    : run_(run), all_(all), grid_(grid), stage_(on, {stage_size(run, all)}) {}

index row_stage::bytes_for(const plasma_case& run, const processes& all) {
  return stage_size(run, all) * index{sizeof(double)};
}

void row_stage::for_each_stageful(const species& kind,
                                  const std::function<void(const box&)>& visit) const {
  const index most = stage_.size() / kind.velocities();
  const index along_x = std::max<index>(most / run_.y.points, 1);
  const box whole = box::whole(run_.shape_of(kind));
  box rows = whole;
  for (index x = 0; x < run_.x.points; x += along_x) {
    for (index y = 0; y < run_.y.points; y += most) {
      rows.on[x_axis] = {x, along_x};
      rows.on[y_axis] = {y, most};
      visit(rows.within(whole));
    }
  }
}

void row_stage::for_each_row(const box& rows,
                             const std::function<void(index, std::span<double>)>& visit) {
  const auto width = static_cast<std::size_t>(rows.velocities());
  const position_block positions = positions_of(rows, run_);
  for (index k = 0; k < rows.positions(); ++k) {
    visit(positions.number_of(k),
          std::span(rows_).subspan(static_cast<std::size_t>(k) * width, width));
  }
}

void row_stage::load(const species& kind, const phase_block& values, const row_source& source) {
  rows_.resize(static_cast<std::size_t>(stage_.size()));
  for_each_stageful(kind, [&](box rows) {
    const box own = rows.within(values.place);
    if (own.size() == 0) return;
    rows.on[x_axis] = own.on[x_axis];
    rows.on[y_axis] = own.on[y_axis];
    for_each_row(rows, source);
    stage_.copy_from(rows_);
    bkma::copy(values.on, rows.pick(own, {stage_.data(), rows.shape()}),
               values.place.pick(own, values.f));
  });
}

void row_stage::gather(const species& kind, const phase_block& values, const box& rows) {
  const bkma::queue host("cpu:1");
  for (int rank = 0; rank < all_.count(); ++rank) {
    const box part = rows.within(grid_.box_of(rank, run_.shape_of(kind)));
    const auto held = std::span(part_).first(static_cast<std::size_t>(part.size()));
    if (part.size() == 0 || (rank != all_.rank() && !all_.leads())) continue;
    if (rank == all_.rank()) {
      bkma::copy(values.on, values.place.pick(part, values.f),
                 bkma::view(stage_.data(), part.shape()));
      stage_.copy_to(part_);
    } else {
      all_.receive(rank, held);
    }
    if (all_.leads()) {
      bkma::copy(host, bkma::view(held.data(), part.shape()),
                 rows.pick(part, {rows_.data(), rows.shape()}));
    } else {
      all_.send_to_leader(held);
    }
  }
}

void row_stage::send(const species& kind, const phase_block& values, const row_sink& sink,
                     const std::function<void(const phase_block&)>& change) {
  part_.resize(static_cast<std::size_t>(stage_.size()));
  if (all_.leads()) rows_.resize(part_.size());
  for_each_stageful(kind, [&](const box& rows) {
    gather(kind, values, rows);
    if (!all_.leads()) return;
    if (change) {
      stage_.copy_from(rows_);
      change({values.on, values.dims, {stage_.data(), rows.shape()}, rows});
      stage_.copy_to(rows_);
    }
    for_each_row(rows, sink);
  });
}

}  // namespace vlasov
