#include "kernels/numeric.h"

#include <gnuradio/csrd/simd.h>
#include <hwy/targets.h>

namespace gr::csrd {
namespace {

const std::vector<int64_t>& targets() {
    static const std::vector<int64_t> found = hwy::SupportedAndGeneratedTargets();
    return found;
}

} // namespace

std::vector<std::string> instruction_sets() {
    std::vector<std::string> names;
    for (const int64_t target : targets()) names.push_back(hwy::TargetName(target));
    return names;
}

void use_instruction_set(const std::string& name) {
    for (const int64_t target : targets())
        if (name == hwy::TargetName(target)) return hwy::SetSupportedTargetsForTest(target);
    kernels::refuse("there are no ", name, " kernels for this processor");
}

} // namespace gr::csrd
