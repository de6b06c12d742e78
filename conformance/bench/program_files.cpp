#include "conformance/bench/program_files.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

namespace lockstep::bench {
namespace {

namespace fs = std::filesystem;

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

// Writes the file, given the JSON of its members and of the tensors that its run returns.
ProgramFile write_program(const fs::path& path, const std::string& members, std::size_t completed,
                          const std::string& results) {
  std::ofstream file(path);
  file << R"({"version": 1, )" << members << "}\n";
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
  return {path,
          fmt::format(R"({{"ok":true,"completed":{},"tensors":{{{}}}}})", completed, results)};
}

std::string task_array(const std::vector<std::string>& tasks) {
  return fmt::format("\"tasks\": [\n{}]", fmt::join(tasks, ",\n"));
}

ProgramFile write_on_cells(const fs::path& path, const TaskList& cells, const std::string& work) {
  const std::string tensors = fmt::format(
      R"("tensors": [{{"name": "c", "dtype": "u32", "shape": [{}], "direction": "inout", )"
      R"("data": [{}]}}], )",
      cells.words(), fmt::join(initial_words(cells.words()), ", "));
  return write_program(path, tensors + work, cells.size(),
                       fmt::format(R"("c":[{}])", fmt::join(sums_of(cells), ",")));
}

}  // namespace

void ProgramFile::verify(std::string output) const {
  if (without_spaces(std::move(output)) != expected) {
    throw std::runtime_error(path + " gives the wrong result");
  }
}

ProgramFile corpus_program(const std::string& program, const std::string& expected) {
  const fs::path corpus = LOCKSTEP_CORPUS_DIR;
  std::ostringstream text;
  text << std::ifstream(corpus / expected).rdbuf();
  return {corpus / program, without_spaces(text.str())};
}

ProgramFile write_cell_program(const fs::path& folder, const TaskList& cells) {
  std::vector<std::string> tasks;
  for (const auto& [inputs, out] : std::get<std::vector<CellTask>>(cells.tasks)) {
    tasks.push_back(fmt::format(R"({{"kernel": "add", "args": ["c[{}]", "c[{}]", "c[{}]"]}})",
                                inputs[0], inputs[1], out));
  }
  return write_on_cells(folder / (cells.shape + ".json"), cells, task_array(tasks));
}

ProgramFile write_stencil_sources(const fs::path& folder, const TaskList& stencil) {
  // So that the file's own text holds no path, which would need escaping.
  fs::remove(folder / "corpus");
  fs::create_directory_symlink(LOCKSTEP_CORPUS_DIR, folder / "corpus");
  return write_on_cells(
      folder / "stencil-sources.json", stencil,
      R"("orchestration": {"source": "corpus/bench/stencil.cpp"}, )"
      R"("kernels": [{"id": 0, "source": "corpus/bench/add.cpp", "core": "aiv"}])");
}

ProgramFile write_tiled_product(const fs::path& folder) {
  constexpr std::uint32_t kSize = 1024;
  constexpr std::uint32_t kTile = 256;
  const auto tile = [](char name, std::uint32_t top, std::uint32_t left) {
    return fmt::format(R"("{}[{}:{}, {}:{}]")", name, top, top + kTile, left, left + kTile);
  };
  std::vector<std::string> tasks;
  for (std::uint32_t i = 0; i < kSize; i += kTile) {
    for (std::uint32_t j = 0; j < kSize; j += kTile) {
      for (std::uint32_t k = 0; k < kSize; k += kTile) {
        tasks.push_back(fmt::format(R"({{"kernel": "matmul", "args": [{}, {}, {}]}})",
                                    tile('a', i, k), tile('b', k, j), tile('p', i, j)));
        tasks.push_back(fmt::format(R"({{"kernel": "accumulate", "args": [{}, {}]}})",
                                    tile('c', i, j), tile('p', i, j)));
      }
    }
  }
  // Printing all of the product would take longer than computing it.
  tasks.emplace_back(R"({"kernel": "copy", "args": ["c[::256, ::256]", "corners"]})");
  const std::string tensors = R"("tensors": [
    {"name": "a", "dtype": "f32", "shape": [1024, 1024], "direction": "in", "fill": 2},
    {"name": "b", "dtype": "f32", "shape": [1024, 1024], "direction": "in", "fill": 3},
    {"name": "p", "dtype": "f32", "shape": [1024, 1024], "direction": "temp"},
    {"name": "c", "dtype": "f32", "shape": [1024, 1024], "direction": "temp", "fill": 0},
    {"name": "corners", "dtype": "f32", "shape": [4, 4], "direction": "out"}], )";
  return write_program(
      folder / "product.json", tensors + task_array(tasks), tasks.size(),
      fmt::format(R"("corners":[{:.1f}])", fmt::join(std::vector(16, 2.0 * 3 * kSize), ",")));
}

ProgramFile write_long_sums(const fs::path& folder) {
  std::vector<std::string> tasks(20,
                                 R"({"kernel": "accumulate", "args": ["sum", "a"], "blocks": 48})");
  tasks.emplace_back(R"({"kernel": "copy", "args": ["sum[::2097151]", "samples"]})");
  const std::string tensors = R"("tensors": [
    {"name": "a", "dtype": "f32", "shape": [4194304], "direction": "in", "fill": 2},
    {"name": "sum", "dtype": "f32", "shape": [4194304], "direction": "temp", "fill": 1},
    {"name": "samples", "dtype": "f32", "shape": [3], "direction": "out"}], )";
  return write_program(folder / "sums.json", tensors + task_array(tasks), tasks.size(),
                       R"("samples":[41.0,41.0,41.0])");
}

}  // namespace lockstep::bench
