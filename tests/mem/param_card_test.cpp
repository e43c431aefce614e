#include "../support/mutations.hpp"
#include "scratch_file.hpp"

#include <processes/param_card.hpp>

namespace {

using bkma::mem::error_of;
using bkma::mem::param_card;
using bkma::mem::scratch_file;

TEST(param_card, reads_what_people_and_other_programs_write) {
  const scratch_file file(
      "\xEF\xBB\xBF# a comment\r\n\r\n"
      "Block SPINFO\r\n 1 SomeProgram\r\n"
      "bLoCk Mass Q= 91.2 # masses\r\n\t6\t1.725D+02#MT\r\n  25 +130\r\n"
      "BLOCK NMIX\r\n 1 2 -0.5\r\n"
      "decay 6 1.4d0\r\n 1.0 2 5 24 # a branching ratio\r\n"
      "# a line that CR ends\rDECAY 25 4e-3");
  const auto card = param_card::read(file.path);
  EXPECT_EQ(card.get("mass", 6), 172.5);
  EXPECT_EQ(card.get("MASS", 25), 130);
  EXPECT_EQ(card.get("decay", 6), 1.4);
  EXPECT_EQ(card.get("decay", 25), 4e-3);
}

TEST(param_card, names_the_file_the_line_and_the_cause) {
  const std::pair<const char*, const char*> cases[] = {
      {"BLOCK MASS\n\n6 173,5\n", ":3: expected a number, but found '173,5'"},
      {"BLOCK MASS\n6 nan\n", ":2: expected a number, but found 'nan'"},
      {"BLOCK MASS\n6 1.7e", ":2: expected a number, but found '1.7e'"},
      {"BLOCK MASS\n6\n", ":2: expected a code and a value"},
      {"BLOCK MASS\n6.5 173\n", ":2: expected a whole number as the code, but found '6.5'"},
      {"BLOCK MASS\n6 173\n6 172\n", ":3: mass 6 is given twice"},
      {"BLOCK\n", ":1: the block has no name"},
      {"6 173\n", ":1: expected BLOCK or DECAY, but found '6'"},
      {"DECAY 6 Auto\n", ":1: expected a number, but found 'Auto'"},
      {"DECAY 6 -1\n", ":1: decay 6 is a negative width"},
      {"DECAY 6\n", ":1: expected DECAY, a code and a width"},
      {"DECAY 6 1\nBLOK MASS\n",
       ":2: expected BLOCK, DECAY or a branching ratio, but found 'BLOK'"},
      {"# nothing\n", ": there are no parameters in it"}};
  for (const auto& [text, message] : cases) {
    const scratch_file file(text);
    EXPECT_EQ(error_of([&] { param_card::read(file.path); }), file.path + message);
  }
  EXPECT_EQ(error_of([] { param_card::read("absent.dat"); }),
            "absent.dat: cannot open this param_card");
  EXPECT_EQ(error_of([] { param_card::read("/dev/zero"); }),
            "/dev/zero: this is not plain text, or it is UTF-16");
}

TEST(param_card, takes_no_default_for_what_a_file_lacks) {
  const scratch_file file("BLOCK MASS\n6 173\n");
  EXPECT_EQ(error_of([&] { param_card::read(file.path).get("mass", 25); }),
            file.path + ": there is no entry mass 25");
}

TEST(param_card, sets_only_finite_values_of_entries_that_it_has) {
  param_card card;
  card.set("mass", 25, 130);
  EXPECT_THROW(card.set("mas", 25, 131), std::runtime_error);
  EXPECT_THROW(card.set("mass", 24, 80), std::runtime_error);
  EXPECT_THROW(card.set("mass", 25, std::nan("")), std::runtime_error);
  EXPECT_EQ(card.get("mass", 25), 130);
}

TEST(param_card, gives_finite_values_or_an_error_when_it_is_damaged) {
  bkma::test::text_mutator mutate(1, {"BLOCK ", "DECAY "});
  bkma::mem::expect_both_outcomes([&] {
    const std::string text = mutate("BLOCK MASS\n 6 1.73d2 # MT\nDECAY 6 1.5\n 1.0 2 5 24\n");
    return error_of([&] {
      const auto card = param_card::read(scratch_file(text).path);
      EXPECT_TRUE(std::isfinite(card.get("mass", 6))) << text;
      EXPECT_GE(card.get("decay", 6), 0) << text;
    });
  });
}

}  // namespace
