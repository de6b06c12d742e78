// The part of a program file that names C++ sources in place of tasks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::props {

class JsonNode;

inline constexpr std::size_t kMaxSourceKernels = 4096;

struct SourceKernel {
  std::int32_t id;
  std::string source;
  // Otherwise for a vector core.
  bool is_aic;
  // For messages: the given name or else the source, and different for each kernel.
  std::string name;
};

// Paths are as the file spells them.
struct Sources {
  // The program file's.
  std::filesystem::path directory;
  std::string orchestration;
  std::string entry;
  std::vector<SourceKernel> kernels;
  // The entry's, as raw bits.
  std::vector<std::uint64_t> scalars;
};

// Whether the root of a program file has any of the keys `orchestration`, `kernels` and `scalars`.
[[nodiscard]] bool names_sources(JsonNode root);

// For a root that has. It runs inside read_json, after the tensors have been read.
[[nodiscard]] Sources read_sources(JsonNode root, const std::filesystem::path& directory);

}  // namespace lockstep::props
