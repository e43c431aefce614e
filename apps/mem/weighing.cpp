#include "weighing.hpp"

#include "common/file_system.hpp"
#include "common/progress.hpp"
#include "files/pdf_set.hpp"

#include <deque>
#include <iostream>
#include <thread>

namespace bkma::mem {
namespace {

/// Counts the events for the progress bar, and prints the file's warnings before the long work. A
/// fault in the file is left for the run to meet, after the rows before it.
std::int64_t survey_events(const weighing& asked, const configuration& settings) {
  event_file events(asked.events, settings, {});
  std::int64_t count = 0;
  try {
    while (count < asked.most_events && events.next()) ++count;
  } catch (const std::runtime_error&) {
    if (count == 0) throw;
  }
  for (const std::string& warning : events.warnings())
    std::cerr << "bkma-mem: warning: " + warning + "\n";
  return count;
}

class dealer {
 public:
  dealer(event_file& events, std::int64_t most_events, weights_file& output,
         std::vector<std::unique_ptr<worker>> workers, const queue& on)
      : events_(events),
        unread_(most_events - output.rows().read),
        output_(output),
        workers_(std::move(workers)),
        // Some tenths of a second, for a GPU or for the CPU's threads.
        batch_events_(static_cast<std::size_t>(on.limits().gpu ? on.limits().units
                                                               : (on.limits().units + 3) / 4)),
        given_to_(workers_.size()) {
    found_.resumed = output.rows().read;
    found_.events_of_ranks.resize(workers_.size());
  }

  outcome run(apps::progress_bar& progress) {
    const auto start = std::chrono::steady_clock::now();
    while (unread_ > 0 || !waiting_.empty()) {
      for (std::size_t rank = 0; rank < workers_.size(); ++rank) tend(rank);
      if (waiting_.empty() || !waiting_.front().weights)
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      for (; !waiting_.empty() && waiting_.front().weights; waiting_.pop_front()) {
        write(waiting_.front());
        progress.show(output_.rows().read);
      }
    }
    output_.finish();
    if (fault_) std::rethrow_exception(fault_);
    found_.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    found_.rows = output_.rows();
    return found_;
  }

 private:
  struct batch {
    std::vector<record> records;
    /// Of the records that are events, once they are known.
    std::optional<std::vector<event_weights>> weights;
  };

  /// Takes the rank's answer if it has one, and gives it more.
  void tend(std::size_t rank) {
    batch*& own = given_to_[rank];
    if (own != nullptr) {
      own->weights = workers_[rank]->collect();
      if (!own->weights) return;
      own = nullptr;
    }
    // The others may run this far ahead of a slow rank. Rows wait in memory for those before them.
    if (unread_ <= 0 || waiting_.size() >= 8 * workers_.size()) return;
    batch next;
    std::vector<event> chosen = read(next.records);
    if (next.records.empty()) return;
    waiting_.push_back(std::move(next));
    if (chosen.empty()) {
      waiting_.back().weights.emplace();
    } else {
      own = &waiting_.back();
      found_.events_of_ranks[rank] += std::ssize(chosen);
      workers_[rank]->start(std::move(chosen));
    }
  }

  std::vector<event> read(std::vector<record>& records) {
    std::vector<event> chosen;
    try {
      while (unread_ > 0 && chosen.size() < batch_events_ && records.size() < 64 * batch_events_) {
        std::optional<record> next = events_.next();
        unread_ = next ? unread_ - 1 : 0;
        if (!next) break;
        if (const event* good = std::get_if<event>(&next->selected)) chosen.push_back(*good);
        records.push_back(std::move(*next));
      }
    } catch (const std::runtime_error&) {
      fault_ = std::current_exception();
      unread_ = 0;
    }
    return chosen;
  }

  void write(const batch& finished) {
    auto weights = finished.weights->begin();  // NOLINT(bugprone-unchecked-optional-access)
    for (const record& each : finished.records) {
      const std::string* wrong = std::get_if<std::string>(&each.selected);
      const std::string reason =
          wrong != nullptr ? output_.add_skipped(each, *wrong) : output_.add(each, *weights);
      if (!reason.empty()) ++found_.reasons_to_skip[reason];
      if (wrong != nullptr) continue;
      for (const hypothesis tested : hypotheses) {
        found_.evaluations[tested] += (*weights)[tested].evaluations;
        found_.device_seconds[tested] += (*weights)[tested].seconds;
      }
      ++weights;
    }
    output_.flush();
  }

  event_file& events_;
  std::int64_t unread_;
  weights_file& output_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::size_t batch_events_;
  /// In the order of the file.
  std::deque<batch> waiting_;
  std::vector<batch*> given_to_;
  std::exception_ptr fault_;
  outcome found_;
};

}  // namespace

outcome weigh(const weighing& asked, const configuration& settings, const ranks& all,
              const queue& on) {
  event_file events(asked.events, settings, asked.smear_seed);
  const std::int64_t count = survey_events(asked, settings);
  const pdf_set pdf(settings.pdf, settings.values.scale);
  apps::refuse_input_as_output(asked.output, pdf.path());
  std::vector<std::unique_ptr<worker>> workers =
      all.hire(on, settings.values, pdf.tabulate(settings.values));

  std::uint32_t checksum = checksum_with(settings.checksum, pdf.checksum());
  if (asked.smear_seed) checksum = checksum_with(checksum, *asked.smear_seed);
  weights_file output(asked.output, checksum, asked.overwrite);
  output.resume(events, asked.most_events);
  apps::progress_bar progress("event", output.rows().read, count);
  return dealer(events, asked.most_events, output, std::move(workers), on).run(progress);
}

}  // namespace bkma::mem
