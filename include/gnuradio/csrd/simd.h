#pragma once

#include <gnuradio/csrd/api.h>

#include <string>
#include <vector>

namespace gr::csrd {

/// The instruction sets that the kernels were built for and this processor has, best first.
CSRD_API std::vector<std::string> instruction_sets();

/// Makes every kernel use one of them. Call it only while no flowgraph runs.
CSRD_API void use_instruction_set(const std::string& name);

} // namespace gr::csrd
