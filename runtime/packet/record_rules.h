// The validator's rules. Each check may assume that those before it have passed.
#pragma once

#include <span>
#include <string_view>

#include "runtime/packet/linkage.h"

namespace lockstep::rules {

// The rule that a record breaks, or null.
using Broken = const char*;

[[nodiscard]] std::unexpected<Error> refuse(std::string_view record, std::size_t index,
                                            std::string_view rule);

template <class Record, class Check>
Status check_each(std::string_view name, std::span<const Record> records, Check check) {
  for (std::uint32_t index = 0; index < records.size(); ++index) {
    if (const Broken rule = check(records[index], index)) [[unlikely]] {
      return refuse(name, index, rule);
    }
  }
  return {};
}

[[nodiscard]] bool is_name(const Image& image, TextRecord piece);

// Buffers, layouts, arguments, scalars and elements. Returns where the temporaries end.
[[nodiscard]] Result<std::uint64_t> check_data(const LinkedImage& linked);

// The tasks of an image whose kernels and calls are linked. Adds their needs to its census.
[[nodiscard]] Status check_tasks(LinkedImage& linked, const Linkage& linkage);

}  // namespace lockstep::rules
