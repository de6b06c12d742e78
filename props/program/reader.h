// Reads program files, as docs/program-files.md describes them. Any thread may call.
#pragma once

#include <filesystem>
#include <string_view>

#include "props/program/program.h"
#include "props/program/sources.h"
#include "runtime/base/error.h"

namespace lockstep::props {

class JsonNode;

// Fails with kInvalidProgram, naming the position, the JSON path and the cause. It opens no file,
// and so refuses a tensor's `file`.
[[nodiscard]] Result<Program> parse_program(std::string_view text);

// The same, with each `file` relative to the program's directory and messages that start with
// `path`. Fails with kIoError if the program or such a file cannot be read. A file that names
// C++ sources is refused without `sources`; with it, the result has only the file's tensors. The
// paths of the .npy files are added to `arrays`.
[[nodiscard]] Result<Program> read_program(const std::filesystem::path& path,
                                           std::optional<Sources>* sources = nullptr,
                                           std::vector<std::filesystem::path>* arrays = nullptr);

// "file:3:5" of the top level's task with this number. It reads the file again, and is empty if it
// cannot.
[[nodiscard]] std::optional<std::string> place_of_task(const std::filesystem::path& path,
                                                       std::uint64_t number);

// A program that is a part of another document, which it refuses as parse_program would.
[[nodiscard]] Program read_embedded_program(JsonNode root);

}  // namespace lockstep::props
