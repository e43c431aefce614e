// Every kind of GPU kernel. Nothing that this includes needs a host or its library, so a run-time
// compiler can build any of them.
#pragma once

#include <bkma/kernel/gpu/spilled_map.hpp>
#include <bkma/kernel/gpu/staging.hpp>
#include <bkma/kernel/gpu/streamed_steps.hpp>
#include <bkma/kernel/gpu/streamed_sweep.hpp>
#include <bkma/kernel/gpu/teams.hpp>
#include <bkma/kernel/gpu/tiled.hpp>
