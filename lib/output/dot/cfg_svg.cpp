#include "output/dot/cfg_svg.h"

#include "output/dot/cfg_dot.h"
#include "output/dot/graphviz.h"

namespace cfgprof {

Result<std::string> cfg_svg(const ProfileContext& context, const FunctionProfile& function,
                            const ViewOptions& options) {
  return draw_svg(cfg_dot(context, function, options));
}

}  // namespace cfgprof
