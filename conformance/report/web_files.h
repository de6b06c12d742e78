// The files in web/, which the build embeds.
#pragma once

#include <string_view>

namespace lockstep::conformance {

struct WebFiles {
  std::string_view body;
  std::string_view style;
  std::string_view script;
};

[[nodiscard]] WebFiles web_files();

}  // namespace lockstep::conformance
