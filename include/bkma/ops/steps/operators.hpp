// The operators of all the built-in steps that can share a trip with others. Nothing that this
// includes needs a host or its library, so a run-time compiler can build a chain's kernel.
#pragma once

#include <bkma/ops/steps/banded.hpp>
#include <bkma/ops/steps/fir.hpp>
#include <bkma/ops/steps/scans.hpp>
#include <bkma/ops/steps/section_cascade.hpp>
#include <bkma/ops/steps/shift.hpp>
#include <bkma/ops/steps/spline_filter.hpp>
#include <bkma/ops/steps/spline_values.hpp>
#include <bkma/ops/steps/tridiagonal.hpp>
