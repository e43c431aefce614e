// The application's readers, on files that are laid out in other ways and on damaged ones.
#include "../../apps/mem/files/pdf_set.hpp"
#include "../../apps/mem/files/weights_file.hpp"
#include "../../apps/mem/plots.hpp"
#include "../support/mutations.hpp"
#include "scratch_file.hpp"

#include <algorithm>
#include <functional>

namespace bkma::mem::files_test {

using testing::IsSubstring;

const std::string lhco_opening = "0 7 0\n";
const std::vector<std::string> lhco_rows{
    "4  0.5524  0.8482  55.525 0  0 1 0 0 0\n", "1 -0.3592 -0.5935  36.759 0 -1 0 0 0 0\n",
    "4  0.9256 -0.9601  47.822 0  0 1 0 0 0\n", "4  0.4161 -2.2950 149.234 0  0 0 0 0 0\n",
    "2 -2.0472  1.2149  18.712 0 -1 0 0 0 0\n", "3 -0.9648  1.0949  39.835 0  1 0 0 0 0\n",
    "6  0.0000  0.9848  96.433 0  0 0 0 0 0\n"};

/// A row is labelled by its new place, or else keeps its label.
std::string lhco_text(const std::vector<std::size_t>& order = {0, 1, 2, 3, 4, 5, 6},
                      bool relabel = false) {
  std::string text = lhco_opening;
  for (std::size_t k = 0; k < order.size(); ++k)
    text += fmt::format("{} {}", (relabel ? k : order[k]) + 1, lhco_rows[order[k]]);
  return text;
}

const std::string lhe_start = "<LesHouchesEvents>\n";
const std::string lhe_init = "<init>\n2212 2212 6500 6500 0 0 0 0 -4 1\n1 0 1 1\n</init>\n";
const std::string lhe_end = "</LesHouchesEvents>\n";
const std::string lhe_rows =
    "2 1 0.5 1 1 1\n"
    "11 1 0 0 0 0 30 0 40 50 0 0 9\n"
    "-5 1 0 0 0 0 -30 0 40 50 0 0 9\n";
const std::string lhe_element = "<event>\n" + lhe_rows + "</event>\n";

std::string lhe_text(const std::string& events) { return lhe_start + lhe_init + events + lhe_end; }

const std::string pdf_text =
    "Format: lhagrid1\n---\n1e-5 0.1 1\n10 1000\n21 1\n9 8\n7 6\n5 4\n3 2\n0 0\n0 0\n---\n";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

struct reading {
  std::vector<record> records;
  std::vector<std::string> warnings;
  std::string error;

  std::vector<std::uint32_t> checksums() const {
    std::vector<std::uint32_t> found;
    for (const record& each : records) found.push_back(each.checksum);
    return found;
  }
  /// Why the first event is skipped, or nothing.
  std::string reason() const {
    const auto* found = std::get_if<std::string>(&records.at(0).selected);
    return found != nullptr ? *found : "";
  }
  const event& first() const { return std::get<event>(records.at(0).selected); }
};

reading read(const std::string& text, const std::vector<std::string>& entries = {}) {
  static const configuration defaults;
  const scratch_file file(text);
  reading found;
  found.error = error_of([&] {
    event_file events(file.path, entries.empty() ? defaults : configuration("", entries), {});
    while (std::optional<record> next = events.next()) found.records.push_back(std::move(*next));
    found.warnings = events.warnings();
  });
  return found;
}

/// All that the integrals take from an event, but for its random numbers.
std::vector<double> measurements(const event& of) {
  std::vector<double> values{1.0 * of.light_jet_count, 1.0 * of.tau_charge,
                             1.0 * of.lepton_charges[0], 1.0 * of.lepton_charges[1]};
  for (const momentum& p : {of.leptons[0], of.leptons[1], of.tau, of.b_jets[0], of.b_jets[1],
                            of.light_jets[0], of.missing})
    values.insert(values.end(), {p.e, p.x, p.y, p.z});
  return values;
}

TEST(mem_files, lhco_rows_may_come_in_any_order) {
  const reading usual = read(lhco_text());
  std::vector<std::size_t> order{0, 1, 2, 3, 4, 5, 6};
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int trial = 0; trial < 40; ++trial) {
    std::ranges::shuffle(order, random);
    for (const bool relabel : {false, true}) {
      const std::string text = lhco_text(order, relabel);
      const reading found = read(text + text);
      ASSERT_EQ(found.records.size(), 2U) << found.error << text;
      EXPECT_EQ(measurements(found.first()), measurements(usual.first())) << text;
      EXPECT_TRUE(relabel || found.first().key == usual.first().key) << text;
    }
  }
  for (std::ptrdiff_t place = 0; place < 7; ++place) {
    order = {0, 1, 2, 3, 4, 5};
    order.insert(order.begin() + place, 6);
    const reading found = read(lhco_text(order, true));
    EXPECT_EQ(found.first().key, usual.first().key);
    EXPECT_EQ(found.checksums(), usual.checksums());
  }
}

TEST(mem_files, lhco_events_that_run_together_are_not_one) {
  const std::string text = lhco_text({6, 0, 1, 2, 3, 4, 5});
  const reading found = read(text + text.substr(lhco_opening.size()));
  EXPECT_PRED_FORMAT2(IsSubstring, "line 9: event 7 has a second row of missing", found.error);
  EXPECT_TRUE(found.records.empty());
}

TEST(mem_files, the_btag_mask_picks_b_jets) {
  const std::string text = replaced(replaced(lhco_text(), "149.234 0  0 0", "149.234 0  0 2"),
                                    "55.525 0  0 1", "55.525 0  0 3");
  const reading unset = read(text);
  EXPECT_EQ(unset.reason(), "needs 2 b jets and has 3");
  EXPECT_PRED_FORMAT2(IsSubstring, "line 2: a jet has the btag 3", unset.warnings.at(0));
  const reading masked = read(text, {"lhco.btag_mask=1"});
  EXPECT_EQ(measurements(masked.first()), measurements(read(lhco_text()).first()));
  EXPECT_TRUE(masked.warnings.empty());
  EXPECT_EQ(read(text, {"lhco.btag_mask=4"}).reason(), "needs 2 b jets and has 0");
  EXPECT_PRED_FORMAT2(IsSubstring, "line 2: the btag is 0.3",
                      read(replaced(text, "0  0 3", "0  0 0.3"), {"lhco.btag_mask=1"}).error);
  EXPECT_TRUE(read(lhco_text()).warnings.empty());
}

TEST(mem_files, muons_that_are_not_isolated_can_be_left_out) {
  // A muon's btag is the label of the nearest jet.
  const std::string text = lhco_text() + "8 2 0.5 0.8 12 0.11 1 4 12.15 0 0\n";
  const reading unset = read(text);
  ASSERT_EQ(unset.warnings.size(), 1U);
  EXPECT_PRED_FORMAT2(IsSubstring, "line 9: a muon's had/em is 12.15", unset.warnings[0]);
  EXPECT_EQ(unset.reason(), "needs 2 leptons and has 3");
  EXPECT_EQ(read(text, {"lhco.muon_ptiso=12", "lhco.muon_etrat=0.15"}).reason(), unset.reason());
  for (const char* limit : {"lhco.muon_ptiso=11", "lhco.muon_etrat=0.14"}) {
    const reading found = read(text, {limit});
    EXPECT_EQ(measurements(found.first()), measurements(read(lhco_text()).first()));
    EXPECT_TRUE(found.warnings.empty());
  }
}

TEST(mem_files, lhe_may_be_laid_out_in_any_way) {
  const std::string usual = lhe_text(lhe_element + lhe_element);
  const std::vector<std::uint32_t> expected = read(usual).checksums();
  ASSERT_EQ(expected.size(), 2U);
  const std::pair<std::string, std::string> changes[] = {
      {"\n", " "},
      {">\n", ">"},
      {"\n<", "<"},
      {" ", "\n"},
      {"\n", "&#13;&#xA;"},
      {"<event>", "<event\n\tnpLO=' -1 ' note=\"a > b\"\n>"},
      {"</event>", "</event\n>"},
      {"event>", "lhe:event>"},
      {" 40 ", " <!-- </event>\n<event> 1 --> 40 "},
      {lhe_rows, "<![CDATA[" + lhe_rows + "]]>"},
      {"<event>", "<event><weights>1 2</weights><scales/>\n# x<y <event>"},
      {"</event>", "#rwgt 1 2\n7 words of a generator\n<rwgt>\n<wgt id='1'>2</wgt></event>"},
      {"9\n</event>", "9 # a remark</event>"},
      {lhe_element + lhe_element, "<eventgroup>" + lhe_element + lhe_element + "</eventgroup>"},
      {lhe_start, "<?xml version='1.0'?>" + lhe_start + "<!--\n<init>\n-->"},
      {lhe_start, lhe_start + "<header><![CDATA[\n<init>\n]]>\n" + lhe_element + "</header>"},
      {lhe_start, lhe_start + "<header>\n\x1b[1m a<b & it's in <init>\n</card>\n</header>"},
      {lhe_end, lhe_end + "#Random number generator exit values: 1 2\n"}};
  for (const auto& [from, to] : changes) {
    const reading found = read(replaced(usual, from, to));
    EXPECT_EQ(found.error, "no error") << to;
    EXPECT_EQ(found.checksums(), expected) << to;
  }
}

TEST(mem_files, an_lhe_event_in_a_comment_is_left_out_with_a_warning) {
  for (const std::string& hidden :
       {"<!--\n" + lhe_element + "-->\n", "<!--" + lhe_element + "-->", "<?x " + lhe_element + "?>",
        "<![CDATA[\n" + lhe_element + "]]>", "#" + replaced(lhe_element, "\n", "\n#") + "\n"}) {
    const reading found = read(lhe_text(hidden + replaced(lhe_element, "0.5", "2")));
    ASSERT_EQ(found.records.size(), 1U) << found.error << hidden;
    EXPECT_EQ(found.records[0].generator_weight, 2);
    EXPECT_PRED_FORMAT2(IsSubstring, "left out, and it has 1", found.warnings.at(0));
  }
  EXPECT_TRUE(read(lhe_text("<!-- a note -->" + lhe_element)).warnings.empty());
}

TEST(mem_files, no_lhe_event_is_lost_without_an_error) {
  const std::pair<std::string, const char*> cases[] = {
      {lhe_text("<!--\n" + lhe_element), "what opens in line 6 lacks its '-->'"},
      {lhe_text(replaced(lhe_element, "event", "evnt")),
       "line 8: this row of a particle is outside"},
      {lhe_text("<event>\n" + lhe_rows + lhe_rows + "</event>"),
       "line 11: the event has more than"},
      {lhe_text("<event>\n" + lhe_rows + lhe_element), "line 10: the <event> before this event"},
      {lhe_text(replaced(lhe_element, "11 1 0", "11 1")), "line 8: a particle's row needs 13"},
      {lhe_text(replaced(lhe_element, "2 1 0.5", "3 1 0.5")),
       "needs 45 values, and this one has 32"},
      {lhe_text(replaced(lhe_element, " 30 ", " x ")), "line 8: 'x' is not a number"},
      {lhe_text("<event/>"), "this <event/> is empty"},
      {lhe_text("<eventfiles><eventfile name='a.lhe'/></eventfiles>"), "in other files"},
      {lhe_text(replaced(lhe_init, "6500", "7000")), "the beams have 14000 GeV"},
      {"<!DOCTYPE a [<!ENTITY b 'c'>]>" + lhe_text("&b;"), "entities are not expanded"},
      {lhe_start + lhe_element + lhe_init + lhe_end, "line 2: there is an event before <init>"},
      {replaced(lhe_text(lhe_element), "</init>", ""), "has no </init>"},
      {replaced(lhe_text("") + lhe_text(lhe_element), "\n", " "), "an event after"}};
  for (const auto& [text, message] : cases)
    EXPECT_PRED_FORMAT2(IsSubstring, message, read(text).error);
}

TEST(mem_files, a_pdf_grid_may_hold_comments) {
  const auto set_of = [](const std::string& text) { return pdf_set(scratch_file(text).path, 100); };
  const pdf_set plain = set_of(pdf_text);
  EXPECT_NEAR(plain(21, 0.1), 4, 1e-12);
  for (const char* line_end : {"\n# a comment\n", "\r\n\r\n  #---\r\n", " # 1 2\n"}) {
    const pdf_set commented = set_of(replaced(pdf_text, "\n", line_end));
    EXPECT_EQ(commented(21, 0.01), plain(21, 0.01));
    EXPECT_EQ(commented.checksum(), plain.checksum());
  }
}

TEST(mem_files, a_damaged_lhco_file_gives_finite_events_or_names_its_line) {
  test::text_mutator mutate(1, {"0 1 0\n", "9 6 0 0 1 0 0 0 0 0 0\n"});
  expect_both_outcomes([&] {
    const reading found = read(mutate(lhco_text() + lhco_text({6, 5, 4, 3, 2, 1, 0})));
    for (const record& each : found.records) {
      const event* good = std::get_if<event>(&each.selected);
      if (good == nullptr) continue;
      for (const double value : measurements(*good)) EXPECT_TRUE(std::isfinite(value));
    }
    EXPECT_TRUE(found.error == "no error" || found.error.find(", line ") != std::string::npos)
        << found.error;
    return found.error;
  });
}

TEST(mem_files, a_damaged_lhe_file_loses_no_event_silently) {
  test::text_mutator mutate(2,
                            {"<!--", "-->", "<![CDATA[", "]]>", "<?", "<event>", "</event>", "<a"});
  expect_both_outcomes([&] {
    const std::string text = mutate(lhe_text(lhe_element + lhe_element + lhe_element));
    const reading found = read(text);
    if (found.error != "no error") {
      EXPECT_PRED_FORMAT2(IsSubstring, ", line ", found.error);
    } else if (found.warnings.empty()) {
      EXPECT_EQ(found.records.size(), 3U) << text;
    }
    return found.error;
  });
}

TEST(mem_files, a_damaged_pdf_grid_gives_finite_values_or_an_error) {
  test::text_mutator mutate(3, {"---\n"});
  expect_both_outcomes([&] {
    const std::string text = mutate(pdf_text);
    return error_of([&] {
      EXPECT_TRUE(std::isfinite(pdf_set(scratch_file(text).path, 100)(21, 0.01))) << text;
    });
  });
}

TEST(mem_files, a_damaged_configuration_gives_values_in_range_or_an_error) {
  test::text_mutator mutate(4, {"&a ", "*a", "---\n", "? ", "!!map ", "},"});
  expect_both_outcomes([&] {
    const std::string text =
        mutate("scale: 200 # GeV\nmasses:\n  top: 172\nlhco: {btag_mask: 1, muon_ptiso: 5}\n");
    return error_of([&] {
      const configuration found(scratch_file(text).path);
      EXPECT_TRUE(found.values.scale >= 1 && found.values.scale <= 1e6) << text;
      EXPECT_GT(found.values.masses.top, found.values.masses.w) << text;
      EXPECT_GE(found.lhco.btag_mask.value_or(1), 1) << text;
    });
  });
}

TEST(mem_files, a_damaged_table_gives_an_even_area_against_itself_or_an_error) {
  test::text_mutator mutate(5);
  expect_both_outcomes([&] {
    const std::string text =
        mutate("likelihood_ratio,generator_weight\n0.25,1\n,1\n0.75,3\n0.5,2\n");
    return error_of([&] {
      const sample found(scratch_file(text).path);
      EXPECT_NEAR(roc_area(found, found), 0.5, 1e-9) << text;
    });
  });
}

}  // namespace bkma::mem::files_test
