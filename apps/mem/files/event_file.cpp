#include "event_file.hpp"

namespace bkma::mem {

event_file::event_file(const std::filesystem::path& path, const configuration& settings,
                       std::optional<std::uint64_t> smear_seed)
    : file_(
          path,
          "Events are read from LHCO and LHE files, gzipped or not. Convert other formats, such as "
          "ROOT, Parquet, HDF5 or HepMC, to LHCO: docs/mem.md has a recipe for NanoAOD"),
      model_(settings.values),
      smear_seed_(smear_seed) {
  if (!file_.advance()) file_.refuse("the file is empty");
  if (file_.line().starts_with('<')) {
    lhe_.emplace(file_, model_.collision_energy);
  } else if (smear_seed) {
    file_.refuse_format(
        "--smear is for an LHE file, and this is not one; LHCO's objects are already measured");
  } else {
    lhco_.emplace(file_, settings.lhco);
  }
}

std::optional<record> event_file::next() {
  if (ended_) return {};
  if (const std::optional<lhco_event> read = lhco_ ? lhco_->next() : std::nullopt)
    return record_of(read->seen, read->number, read->checksum, read->key);
  if (const std::optional<lhe_event> made = lhe_ ? lhe_->next() : std::nullopt) {
    observation seen;
    if (smear_seed_) {
      dice random(*smear_seed_, static_cast<std::uint64_t>(count_));
      seen = smear(made->particles, model_, random);
    } else {
      seen = observe(made->particles);
    }
    seen.generator_weight = made->weight;
    const std::uint32_t checksum = file_.take_checksum();
    return record_of(seen, count_ + 1, checksum, checksum);
  }
  ended_ = true;
  return {};
}

record event_file::record_of(const observation& seen, std::int64_t number, std::uint32_t checksum,
                             std::uint32_t key) {
  record found{++count_, number, seen.generator_weight, checksum, select(seen, model_)};
  if (event* good = std::get_if<event>(&found.selected)) good->key = key;
  return found;
}

std::vector<std::string> event_file::warnings() const {
  if (lhco_) return lhco_->warnings();
  return lhe_ ? lhe_->warnings() : std::vector<std::string>{};
}

}  // namespace bkma::mem
