#include "conformance/cli/saved_outputs.h"

#include <algorithm>
#include <map>

#include "props/program/file.h"
#include "props/program/npy.h"
#include "props/program/utf8.h"

namespace lockstep::conformance {
namespace {

// Neither a path, nor hidden, nor a flag, and with room for the endings in a name of 255 bytes.
// It has no ~, so that a numbered name is no other tensor's.
std::string file_stem(std::string_view name) {
  constexpr std::size_t kMostBytes = 200;
  std::size_t length = std::min(name.size(), kMostBytes);
  while (length < name.size() && props::continues_character(name[length])) --length;
  std::string stem(name.substr(0, length));
  for (char& letter : stem) {
    if (static_cast<unsigned char>(letter) < ' ' ||
        std::string_view("/\\:*?\"<>|~\x7f").contains(letter))
      letter = '_';
  }
  if (stem.starts_with('.') || stem.starts_with('-')) stem.front() = '_';
  return stem;
}

std::string without_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

}  // namespace

std::vector<std::filesystem::path> output_paths(const props::Program& program,
                                                const std::filesystem::path& folder) {
  std::vector<std::string_view> names;
  for (const props::Tensor& tensor : program.tensors) {
    if (is_returned(tensor.direction)) names.emplace_back(tensor.name);
  }
  std::vector<std::filesystem::path> paths(names.size());
  std::map<std::string, std::size_t> uses;
  // A name that needs no change has the first claim to its file.
  for (const bool unchanged : {true, false}) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      std::string stem = file_stem(names[index]);
      if ((stem == names[index]) != unchanged) continue;
      if (const std::size_t use = ++uses[without_case(stem)]; use > 1)
        stem += '~' + std::to_string(use);
      paths[index] = folder / (stem + ".npy");
    }
  }
  return paths;
}

Status save_outputs(const props::Program& program, std::span<const props::Output> outputs,
                    std::span<const std::filesystem::path> paths) {
  if (paths.empty()) return {};
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(paths.front().parent_path(), reported_by_the_write);
  props::FileBatch batch;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const props::Tensor& tensor = program.tensor(outputs[index].tensor);
    const std::string file = props::npy_file(tensor.dtype, tensor.shape, outputs[index].bytes);
    LOCKSTEP_TRY(batch.add(paths[index], std::as_bytes(std::span(file))));
  }
  return batch.commit();
}

}  // namespace lockstep::conformance
