#include "recipe.hpp"

namespace bkma::detail {
namespace {

class recipe_job : public job {
 public:
  recipe_job(plan_summary summary, const job* first_trip, index shared_bytes,
             std::vector<std::unique_ptr<job>> passes, std::vector<std::shared_ptr<void>> tables,
             std::function<void(device&)> afterwards)
      : job(std::move(summary)),
        first_trip_(first_trip),
        shared_bytes_(shared_bytes),
        passes_(std::move(passes)),
        tables_(std::move(tables)),
        afterwards_(std::move(afterwards)) {}

  index scratch_bytes() const override { return shared_bytes_; }

  void load(device& on) const override {
    for (const auto& pass : passes_) pass->load(on);
  }

  void run(device& on, std::byte* scratch) const override {
    for (const auto& pass : passes_) pass->run(on, scratch);
    if (afterwards_) afterwards_(on);
  }

  std::optional<kernel_facts> inspect(device& on) const override {
    return first_trip_ == nullptr ? std::nullopt : first_trip_->inspect(on);
  }

 private:
  const job* first_trip_;
  index shared_bytes_;
  std::vector<std::unique_ptr<job>> passes_;
  std::vector<std::shared_ptr<void>> tables_;
  std::function<void(device&)> afterwards_;
};

}  // namespace

index recipe::item_bytes(index wanted) const {
  return on().limits().gpu ? lesser(wanted, on().limits().on_chip_bytes_per_group * 7 / 8) : wanted;
}

recipe::line_shares recipe::share_lines(index lines, index widest) const {
  const index units = on().limits().units;
  const auto width =
      clamped<index>(lesser(widest, divide_up(lines, units)), 1, tuning::gpu::team_threads);
  return {width, lesser(divide_up(lines, width), 4 * units)};
}

void* recipe::allocate(index bytes) {
  table_bytes_ += bytes;
  if (table_bytes_ > call_.options.scratch_budget) {
    fail(error_kind::out_of_memory, "the operator's tables need at least ", table_bytes_,
         " bytes of scratch, but the scratch budget has ", call_.options.scratch_budget,
         " bytes available; raise it");
  }
  if (call_.preview || bytes == 0) return nullptr;
  return tables_.emplace_back(device_of(on()).allocate_scratch(bytes)).get();
}

void recipe::add(std::unique_ptr<job> trip) {
  if (first_trip_ == nullptr) first_trip_ = trip.get();
  trips_ += trip->summary().passes;
  passes_.push_back(std::move(trip));
}

planned_call recipe::finish() {
  index shared_bytes = 0;
  for (const auto& pass : passes_) shared_bytes = greater(shared_bytes, pass->scratch_bytes());
  plan_summary summary = first_trip_ == nullptr ? plan_summary{} : first_trip_->summary();
  summary.passes = greater<index>(trips_, 1);
  summary.scratch_bytes = table_bytes_ + shared_bytes;
  return {std::make_unique<recipe_job>(summary, first_trip_, shared_bytes, std::move(passes_),
                                       std::move(tables_), std::move(afterwards_)),
          std::move(arguments_)};
}

}  // namespace bkma::detail
