// The part of the program reader that reads one tensor's declaration. It runs inside read_json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "props/program/json.h"
#include "props/program/program.h"

namespace lockstep::props {

// The value of "inf", "-inf" or "nan", however it is spelled.
[[nodiscard]] std::optional<Scalar> number_named(std::string_view name);

[[nodiscard]] DType read_dtype(JsonNode node);

// A number, or "inf", "-inf" or "nan".
[[nodiscard]] Scalar read_scalar(JsonNode node);

// The bits of an element with this value, which was read from `node`.
std::uint64_t encode_or_refuse(JsonNode node, Scalar value, DType dtype);

// Lower case without underscores, so that INOUT, in_out and FLOAT8_E4M3 match.
[[nodiscard]] std::string folded(std::string_view given);

// Reads the tensors of one program, and holds them to its limits.
class TensorReader {
 public:
  // `directory` is where a `file` is looked for; without one, `file` is refused.
  explicit TensorReader(std::optional<std::filesystem::path> directory)
      : directory_(std::move(directory)) {}

  [[nodiscard]] Tensor read(JsonNode node);
  // The .npy files that have been read.
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  void count_bytes(JsonNode node, const Tensor& tensor);
  [[nodiscard]] Contents read_contents(JsonNode node, const Tensor& tensor);
  [[nodiscard]] Bytes read_npy(JsonNode node, const Tensor& tensor);

  std::optional<std::filesystem::path> directory_;
  std::vector<std::filesystem::path> files_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace lockstep::props
