#include "event_file.hpp"

#include "lhe.hpp"

namespace bkma::mem {

event_file::event_file(const std::filesystem::path& path, const model& given,
                       std::optional<std::uint64_t> smear_seed)
    : file_(path), model_(given), smear_seed_(smear_seed) {
  if (!file_.advance()) file_.refuse("the file is empty");
  if (file_.line().starts_with('<')) {
    read_lhe_header(file_, given.collision_energy);
  } else if (smear_seed) {
    fail("--smear is for an LHE file, and {} is LHCO, whose objects are already measured",
         path.string());
  } else {
    lhco_.emplace(file_);
  }
}

std::optional<observation> event_file::next_observation() {
  if (lhco_) return lhco_->next();
  const std::optional<lhe_event> made = read_lhe_event(file_);
  if (!made) return {};
  observation seen;
  if (smear_seed_) {
    dice random(*smear_seed_, static_cast<std::uint64_t>(count_));
    seen = smear(made->particles, model_, random);
  } else {
    seen = observe(made->particles);
  }
  seen.generator_weight = made->weight;
  return seen;
}

std::optional<record> event_file::next() {
  const std::optional<observation> seen = ended_ ? std::nullopt : next_observation();
  ended_ = !seen;
  if (!seen) return {};
  ++count_;
  record found{count_, lhco_ ? lhco_->number() : count_, seen->generator_weight,
               file_.take_checksum(), select(*seen, model_)};
  if (event* good = std::get_if<event>(&found.selected)) good->key = found.checksum;
  return found;
}

}  // namespace bkma::mem
