// The place of <bkma/float16.hpp> in bkma 0.1, kept for the programs that include it.
#pragma once

#include <bkma/float16.hpp>
