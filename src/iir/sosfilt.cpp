// Chooses how an IIR filter runs, and lists its passes.
#include "../common/reshape.hpp"

#include "fade.hpp"
#include "section_survey.hpp"
#include "serial_cascade.hpp"

#include <bkma/pattern/plan.hpp>

namespace bkma::detail {

/// What the host finds for sections that it can see.
struct cascade_design {
  std::vector<section<double>> sections;
  cascade_method method = cascade_method::serial;
};

namespace {

/// What is left of the delays when they count as forgotten: well under the rounding of a result.
template <class T>
inline constexpr double forgotten = std::numeric_limits<T>::epsilon() / 8;

void check_sections(const dims& rows) {
  if (rows.rank() != 2 || rows[0] < 1 || rows[1] != 6)
    refuse("sos has shape ", to_string(rows), ", but must have shape (sections, 6)");
}

/// Runs on the host what a device runs for sections that only it can see.
struct find_design {
  using is_step = void;

  void add_to(recipe& passes, const line_set<no_element>& /*lines*/) const {
    const index count = std::ssize(design.sections);
    passes.prepare(1,
                   normalise_sections<double>{rows, count, design.sections.data(), &design.method});
    const survey_sections survey{count, design.sections.data(), &design.method};
    if (for_float) passes.prepare(1, survey, survey.probe_scratch(), survey.level_scratch());
  }

  line_table<const double> rows;
  bool for_float;
  cascade_design& design;
};

cascade_design design_cascade(const coefficients& sos, bool for_float) {
  static const queue host("cpu:1");
  cascade_design design{std::vector<section<double>>(static_cast<std::size_t>(sos.shape()[0]))};
  run(host, items(1),
      find_design{{std::get<view<const double>>(sos.values()), 1}, for_float, design});
  return design;
}

/// A filter's passes, which work in Real on lines of T.
template <class T, class Real>
class cascade_passes {
 public:
  cascade_passes(recipe& passes, const line_set<T>& lines, const sosfilt& step)
      : passes_(passes), lines_(lines), count_(step.sos.shape()[0]) {
    if (step.sos.on_host() == nullptr) rows_ = {read<Real>(passes, "sos", step.sos), 1};
    if (step.zi) zi_ = read<Real>(passes, "zi", *step.zi);
    const auto* own = std::get_if<view<Real>>(&step.zf);
    const auto* stored = std::get_if<view<T>>(&step.zf);
    if (own != nullptr) {
      passes.declare("zf", *own);
      zf_ = *own;
    } else if (stored != nullptr) {
      passes.declare("zf", *stored);
      rounded_zf_ = *stored;
      zf_ = passes.table<Real>(stored->shape());
    }
  }

  void add_known(const cascade_design& design, const coefficients& sos) {
    if (!zi_ && !zf_ && add_cascades(design, sos)) return;
    sections_ = passes_.table_of(rounded(design.sections)).data();
    if (design.method == cascade_method::serial) {
      add_serial(lines_);
    } else {
      add_pairs(&design);
    }
    finish();
  }

  /// Sections on the device may change between runs, so the device chooses the method in each.
  void add_unknown() {
    section<Real>* sections = passes_.table<section<Real>>({count_}).data();
    cascade_method* method = passes_.table<cascade_method>({1}).data();
    passes_.prepare(1, normalise_sections<Real>{rows_, count_, sections, method});
    sections_ = sections;
    if constexpr (std::is_same_v<Real, double>) {
      method_ = method;
      const survey_sections survey{count_, sections, method};
      // One pair stores nothing between its sections.
      if (std::is_same_v<T, float> && count_ > 2)
        passes_.prepare(1, survey, survey.probe_scratch(), survey.level_scratch());
    }
    add_pairs(nullptr);
    add_serial(output_in_place(lines_));
    finish();
  }

 private:
  static std::vector<section<Real>> rounded(std::span<const section<double>> given) {
    std::vector<section<Real>> all;
    for (const auto& [b0, b1, b2, a1, a2, scale] : given)
      all.push_back({Real(b0), Real(b1), Real(b2), Real(a1), Real(a2), Real(scale)});
    return all;
  }

  index length() const { return lines_.input().shape()[lines_.axis()]; }

  /// Adds a trip for each few sections, in which a thread walks a line or a segment of one. False
  /// if those would be too few to keep the device busy.
  bool add_cascades(const cascade_design& design, const coefficients& sos) {
    const bool serial = design.method == cascade_method::serial;
    if (serial && count_ > cascade_sections) return false;
    // With their gains spread evenly, all the sections' delays are of one size.
    const cascade_design even = std::is_same_v<T, float> ? design : design_cascade(sos, true);
    const index lines = lines_.input().size() / greater<index>(length(), 1);
    std::vector<fading> fades;
    for (index first = 0; first < count_; first += cascade_sections) {
      fades.push_back({serial ? unbounded : fade_of(part_of(even, first), forgotten<T>)});
      if (!serial && !passes_.keeps_busy({lines, length(), fades.back()})) return false;
    }
    for (index first = 0; const fading& own : fades) {
      const line_set<T> next = first == 0 ? lines_ : output_in_place(lines_);
      if (count_ - first <= 2) {
        add_cascade<2>(next, part_of(design, first), own);
      } else {
        add_cascade<cascade_sections>(next, part_of(design, first), own);
      }
      first += cascade_sections;
    }
    return true;
  }

  /// The sections of a trip that starts with this one, and has `most` of them if there are enough.
  std::span<const section<double>> part_of(const cascade_design& design, index first,
                                           index most = cascade_sections) const {
    return {design.sections.data() + first, static_cast<std::size_t>(lesser(most, count_ - first))};
  }

  template <int Count>
  void add_cascade(const line_set<T>& lines, std::span<const section<double>> sections,
                   fading fades) {
    filter_cascade<T, Real, Count> op{{}, fades};
    std::ranges::copy(rounded(sections), op.sections);
    passes_.add(lines, sweep_step(op, forward));
  }

  /// `known` is null if only the device can see the sections.
  void add_pairs(const cascade_design* known) {
    const view<section_pair<Real>> pairs =
        passes_.table<section_pair<Real>>({divide_up(count_, 2)});
    passes_.prepare(pairs.size(),
                    prepare_pair<Real>{sections_, count_, method_, length(), pairs.data()});
    for (index first = 0; first < count_; first += 2) {
      filter_pair<T, Real> op{entry(pairs, first / 2).data()};
      if (known != nullptr) op.fades = {fade_of(part_of(*known, first, 2), forgotten<T>)};
      for (index k = first; k < lesser(first + 2, count_); ++k) {
        if (zi_) op.entering[k % 2] = {entry(*zi_, k), lines_.axis()};
        if (zf_) op.leaving[k % 2] = {entry(*zf_, k), lines_.axis()};
      }
      passes_.add(first == 0 ? lines_ : output_in_place(lines_), sweep_step(op, forward));
    }
  }

  void add_serial([[maybe_unused]] const line_set<T>& lines) {
    if constexpr (std::is_same_v<Real, double>) {
      if (lines.input().size() == 0) return;
      using delay_pair = typename serial_cascade<T>::delay_pair;
      const int axis = lines.axis();
      const index count = lines.input().size() / length();
      const auto [width, items] = passes_.share(count, count_ * index{sizeof(delay_pair)});
      passes_.follow(
          items,
          serial_cascade<T>{sections_,
                            count_,
                            method_,
                            {lines.input(), axis},
                            {lines.output(), axis},
                            zi_ ? line_table(*zi_, axis + 1) : line_table<const double>(),
                            zf_ ? line_table(*zf_, axis + 1) : line_table<double>(),
                            count,
                            width,
                            items},
          scratch<delay_pair>(width * count_));
    }
  }

  void finish() {
    if (zf_ && length() == 0)
      add_conversion(passes_, moment::in_turn,
                     zi_ ? *zi_ : broadcast("zi", read<Real>(passes_, "zi", 0.0), zf_->shape()),
                     *zf_);
    if (zf_ && rounded_zf_)
      add_conversion(passes_, moment::in_turn, view<const Real>(*zf_), *rounded_zf_);
  }

  recipe& passes_;
  const line_set<T>& lines_;
  index count_;
  /// The caller's sections, if they are on the device.
  line_table<const Real> rows_;
  const section<Real>* sections_ = nullptr;
  /// Null unless the device chooses.
  const cascade_method* method_ = nullptr;
  std::optional<view<const Real>> zi_;
  std::optional<view<Real>> zf_;
  /// The caller's array, if its type is narrower than the work's.
  std::optional<view<T>> rounded_zf_;
};

}  // namespace

bool filters_floats_in_double(const coefficients& sos) {
  check_sections(sos.shape());
  return sos.on_host() == nullptr ||
         design_cascade(sos, true).method != cascade_method::float_pairs;
}

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const sosfilt& step) {
  lines.check_shapes(false);
  check_sections(step.sos.shape());
  const auto check_states = [&](const char* name, const dims& shape) {
    const dims expected =
        with_axis(with_extent(lines.input().shape(), lines.axis(), 2), 0, step.sos.shape()[0]);
    if (shape != expected)
      refuse(name, " has shape ", to_string(shape), ", but must have shape ", to_string(expected));
  };
  const auto* wide_zf = std::get_if<view<double>>(&step.zf);
  const auto* narrow_zf = std::get_if<view<float>>(&step.zf);
  if (step.zi) check_states("zi", step.zi->shape());
  if (wide_zf != nullptr) check_states("zf", wide_zf->shape());
  if (narrow_zf != nullptr) check_states("zf", narrow_zf->shape());
  if (narrow_zf != nullptr && std::is_same_v<T, double>)
    refuse("zf must have the lines' element type, or be FP64");

  std::optional<cascade_design> design;
  if (step.sos.on_host() != nullptr) design = design_cascade(step.sos, std::is_same_v<T, float>);
  const bool needs_double =
      wide_zf != nullptr || (design && design->method != cascade_method::float_pairs);
  if (needs_double && !passes.queue().limits().fp64) refuse_fp64(device_of(passes.queue()));
  with_arithmetic_type<T>(passes, needs_double || !design, [&]<class Real>(Real) {
    cascade_passes<T, Real> cascade(passes, lines, step);
    if (design) return cascade.add_known(*design, step.sos);
    cascade.add_unknown();
  });
}

BKMA_COMPILE(sosfilt, double);
BKMA_COMPILE(sosfilt, float);

}  // namespace bkma::detail
