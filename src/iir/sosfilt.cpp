// Chooses how an IIR filter runs, and lists its passes.
#include "complex_section.hpp"
#include "fade.hpp"
#include "section_survey.hpp"
#include "serial_cascade.hpp"

#include <bkma/ops/signal_parts.hpp>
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
  cascade_passes(recipe& passes, const line_set<T>& lines, const coefficients& sos)
      : passes_(passes), lines_(lines), count_(sos.shape()[0]) {
    if (sos.on_host() == nullptr) rows_ = {read<Real>(passes, "sos", sos), 1};
  }

  void use_states(const auto& states) {
    if (states.entering) zi_ = as_real_states(*states.entering);
    if (states.leaving) zf_ = as_real_states(*states.leaving);
  }

  void add_known(const cascade_design& design, const coefficients& sos) {
    if (!zi_ && !zf_ && add_cascades(design, sos)) return;
    sections_ = passes_.table_of(rounded(design.sections)).data();
    if (design.method == cascade_method::serial) {
      add_serial(lines_);
    } else {
      add_pairs(&design);
    }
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
};

}  // namespace

bool filters_floats_in_double(const coefficients& sos) {
  check_sections(sos.shape());
  return sos.is_complex() || sos.on_host() == nullptr ||
         design_cascade(sos, true).method != cascade_method::float_pairs;
}

cascade_facts examine_cascade(const std::vector<double>& rows) {
  const cascade_design design = design_cascade(coefficients(rows, {std::ssize(rows) / 6, 6}), true);
  cascade_facts found{{},
                      design.method == cascade_method::float_pairs,
                      fade_of(design.sections, forgotten<float>),
                      fade_of(design.sections, forgotten<double>)};
  for (const section<double>& each : design.sections)
    found.rows.insert(found.rows.end(), {each.b0, each.b1, each.b2, 1, each.a1, each.a2});
  return found;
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
  using part = real_of<T>;
  const auto* wide_zf = leaving_as<with_parts<T, double>>(step);
  const auto* own_zf = leaving_as<T>(step);
  if (step.zi) check_states("zi", step.zi->shape());
  if (wide_zf != nullptr) check_states("zf", wide_zf->shape());
  if (own_zf != nullptr) check_states("zf", own_zf->shape());
  if (step.zf.index() != 0 && wide_zf == nullptr && own_zf == nullptr)
    refuse("zf must have the lines' element type, or be FP64", is_complex<T> ? " and complex" : "");
  if constexpr (is_complex<T>) {
    if (step.sos.is_complex()) {
      if (!passes.queue().limits().fp64) refuse_fp64(device_of(passes.queue()));
      return add_complex_sections(passes, lines, step);
    }
  }

  std::optional<cascade_design> design;
  if (step.sos.on_host() != nullptr) design = design_cascade(step.sos, std::is_same_v<part, float>);
  const bool needs_double =
      wide_zf != nullptr || (design && design->method != cascade_method::float_pairs);
  if (needs_double && !passes.queue().limits().fp64) refuse_fp64(device_of(passes.queue()));
  with_arithmetic_type<part>(passes, needs_double || !design, [&]<class Real>(Real) {
    const known_lines<part> real(lines);
    cascade_passes<part, Real> cascade(passes, real.lines, step.sos);
    const filter_states<T, with_parts<T, Real>> states(passes, step);
    cascade.use_states(states);
    if (design) {
      cascade.add_known(*design, step.sos);
    } else {
      cascade.add_unknown();
    }
    states.finish(real.shape[real.axis]);
  });
}

BKMA_COMPILE_COMPLEX(sosfilt);
BKMA_COMPILE(sosfilt, double);
BKMA_COMPILE(sosfilt, float);

}  // namespace bkma::detail
