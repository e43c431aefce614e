#include "plan_cache.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

namespace bkma::python {
namespace {

constexpr std::size_t most_plans = 128;
constexpr index most_bytes_in_all = index{256} << 20;
/// A plan that needs more has so much work to do that planning adds little to it, unless its memory
/// is tables that were made from the coefficients in its key.
constexpr index most_bytes_of_a_plan = index{1} << 20;
constexpr index table_bytes_for_a_key_byte = 32;

struct cache_entry {
  std::string key;
  std::shared_ptr<kept_plan> kept;
  index bytes;
};

using entry_list = std::list<cache_entry>;

struct plan_cache {
  /// The most recently used comes first.
  entry_list entries;
  /// Its keys point into the entries.
  std::unordered_map<std::string_view, entry_list::iterator> by_key;
  index bytes = 0;
};

/// It is never destroyed: at exit, Python and the driver may be gone first.
plan_cache* current_cache = nullptr;

plan_cache& the_cache() {
  if (current_cache == nullptr) current_cache = new plan_cache;
  return *current_cache;
}

/// The card whose default stream the plan's memory is released on, if it has any.
device_number card_with_memory(const kept_plan& kept) {
  return kept.work.summary().scratch_bytes > 0 ? kept.device : std::nullopt;
}

/// Fails if releasing the plan now would spoil a graph that is being captured.
bool try_to_drop(entry_list::iterator entry) {
  const device_number card = card_with_memory(*entry->kept);
  if (card && is_in_capture(*card, default_stream)) return false;
  the_cache().bytes -= entry->bytes;
  the_cache().by_key.erase(entry->key);
  the_cache().entries.erase(entry);
  return true;
}

void destroy_plan(const kept_plan* kept) {
  const device_number card = card_with_memory(*kept);
  const std::shared_ptr<void> relaxed = card ? relax_capture(*card) : nullptr;
  delete kept;
}

}  // namespace

bool may_keep(const plan& work, device_number device, std::uintptr_t stream) {
  // A card's memory is released on the plan's stream, and its owner may destroy any but the
  // default.
  const bool stream_may_end = device && stream != default_stream;
  return !stream_may_end || work.summary().scratch_bytes == 0;
}

std::shared_ptr<kept_plan> find_plan(std::string_view key) {
  auto& [entries, by_key, held] = the_cache();
  const auto found = by_key.find(key);
  if (found == by_key.end()) return nullptr;
  entries.splice(entries.begin(), entries, found->second);
  return found->second->kept;
}

void keep_plan(std::string key, kept_plan kept) {
  auto& [entries, by_key, held] = the_cache();
  const index scratch = kept.work.summary().scratch_bytes;
  const index bytes = scratch + std::ssize(key);
  if (bytes > most_bytes_in_all ||
      scratch > std::max(most_bytes_of_a_plan, table_bytes_for_a_key_byte * std::ssize(key)))
    return;
  if (const auto same = by_key.find(key); same != by_key.end() && !try_to_drop(same->second))
    return;
  while (entries.size() == most_plans || held + bytes > most_bytes_in_all) {
    if (!try_to_drop(std::prev(entries.end()))) return;
  }
  held += bytes;
  entries.push_front({std::move(key), {new kept_plan(std::move(kept)), destroy_plan}, bytes});
  by_key.emplace(entries.front().key, entries.begin());
}

void clear_plans() {
  entry_list& entries = the_cache().entries;
  for (auto next = entries.begin(); next != entries.end();) try_to_drop(next++);
}

std::size_t count_plans() { return the_cache().entries.size(); }

void abandon_plans() { current_cache = nullptr; }

}  // namespace bkma::python
