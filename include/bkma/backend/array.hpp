// The place of <bkma/array.hpp> in bkma 0.1, kept for the programs that include it.
#pragma once

#include <bkma/array.hpp>
